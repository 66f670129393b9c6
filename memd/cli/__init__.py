"""The command line and the MCP bridge. They reach the daemon through the client."""
