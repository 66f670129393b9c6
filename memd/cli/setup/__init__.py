"""Connecting memd to hosts and to systemd. Nothing here runs a host."""
