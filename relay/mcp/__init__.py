"""The MCP server: `tools` lists what it offers, `calls` answers, and `server` wires them up."""
