"""What a generated package needs at run time. It is copied into each one as `_runtime`.

Nothing here imports the rest of mcpgen, and `mcp` is imported only on connecting.
"""
