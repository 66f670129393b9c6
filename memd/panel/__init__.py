"""The panel: a page, and the loopback server between it and the daemon."""
