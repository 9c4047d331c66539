"""The MCP endpoint: stateless, JSON only."""
