"""Turning related memories into a skill."""
