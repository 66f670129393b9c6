"""Rule files, such as AGENTS.md, read where they stand."""
