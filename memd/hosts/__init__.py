"""What memd knows about each coding agent."""
