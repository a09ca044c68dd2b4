"""MCP tools, prompts and resources for Gemini. google-genai is imported only where it is used."""
