"""Every server in mcp.yaml as one MCP server. This file is yours: mcpgen never rewrites it.

Run it for stdio, add `--transport http` for HTTP, or give `app` to an ASGI server.
"""

from example_mcp.server import Server, guard_stdout

if __name__ == "__main__":
    guard_stdout()  # On stdio, a print in the code below must not reach the client.

server = Server()

# Wrap or replace a tool:
#
#     from example_mcp import ToolResult
#     from example_mcp.library import models
#     from example_mcp.server import Upstream
#
#     @server.tools.library.get_cover.override
#     async def wrapped(
#         arguments: models.GetCoverInput,
#         upstream: Upstream[models.GetCoverInput, ToolResult],
#     ) -> ToolResult:
#         return await upstream(arguments)
#
# Hide or rename one:
#
#     server.tools.library.get_cover.hide()
#     server.tools.library.get_cover.rename("another_name")

# Step into every call:
#
#     from example_mcp.server import Call, Proceed, Refusal, Result
#
#     @server.middleware
#     async def keep_safe(call: Call, proceed: Proceed) -> Result:
#         if call.tool and call.tool.destructive:
#             raise Refusal("This endpoint destroys nothing.")
#         return await proceed(call)
#
# Add a tool. `server.prompt()` and `server.resource(uri)` work in the same way:
#
#     @server.tool()
#     def add(a: int, b: int) -> int:
#         """Add two numbers."""
#         return a + b

app = server.http_app()

if __name__ == "__main__":
    server.run()
