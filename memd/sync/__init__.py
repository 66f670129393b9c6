"""Sharing a root through git, and checking one."""
