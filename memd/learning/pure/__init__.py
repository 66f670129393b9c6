"""Decisions and formats, with no I/O."""
