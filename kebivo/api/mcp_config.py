import json

from django.conf import settings


def mcp_client_config(token: str) -> str:
    """What a person pastes into their MCP client."""
    server = {"type": "http", "url": f"{settings.BASE_URL}/mcp", "headers": {"Authorization": f"Bearer {token}"}}
    return json.dumps({"mcpServers": {"kebivo": server}}, indent=2)
