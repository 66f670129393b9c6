"""Asking a host's own model one isolated question, through its command line."""
