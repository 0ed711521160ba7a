"""The MCP server at /mcp. Its tools check their input with the REST serializers and call the same functions."""
