package: example_mcp

servers:
  time:
    command: mcp-server-time
    args: [--local-timezone, UTC]
  library:
    command: python
    args: [library_server.py]
