"""Reading a rule file's text."""
