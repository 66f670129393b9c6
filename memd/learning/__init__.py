"""Capturing conversations, and learning from them."""
