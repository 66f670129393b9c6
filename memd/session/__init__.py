"""What each event of a conversation brings, the agent's tools, and health."""
