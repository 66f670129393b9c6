"""Carrying on in one conversation where another stopped."""
