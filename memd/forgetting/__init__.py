"""Fading, retention and purging."""
