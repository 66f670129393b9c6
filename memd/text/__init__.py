"""Pure functions on text: terms, shell commands, secrets, frames."""
