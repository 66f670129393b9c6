"""Changing memories: admission, conflicts, review and sharing."""
