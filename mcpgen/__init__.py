"""Generate typed Python SDKs from MCP servers."""

__version__ = "0.1.0"
