"""The edits that connect a host, and take them back."""
