"""The MCP server. Only `server` and `connection` import the SDK."""
