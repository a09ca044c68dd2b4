- id: mcpgen-check
  name: mcpgen check
  description: Fails if the generated package is not what mcp.yaml and the snapshots give.
  entry: mcpgen check --offline --quiet
  language: python
  pass_filenames: false
  always_run: true
