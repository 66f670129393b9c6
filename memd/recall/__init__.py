"""Which memories reach the agent: ranking, triggers and the start block."""
