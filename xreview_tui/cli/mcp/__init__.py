"""The MCP server: a thin front on `Project`, for a caller that is always an agent."""
