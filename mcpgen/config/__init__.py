"""mcp.yaml, and editors' lists of servers, to a validated config."""

from mcpgen.config.load import Config, load_config
from mcpgen.config.model import Ignore, Items, ServerConfig, Tools

__all__ = ["Config", "Ignore", "Items", "ServerConfig", "Tools", "load_config"]
