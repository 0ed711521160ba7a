import asyncio
from concurrent.futures import ThreadPoolExecutor

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


def with_mcp_client(url, headers, use):
    """Connects the official client, and returns what the coroutine function `use` makes of it."""

    async def connected():
        async with (
            httpx2.AsyncClient(headers=headers, timeout=60) as http,
            Client(streamable_http_client(url, http_client=http)) as client,
        ):
            return await use(client)

    # On a thread, because Playwright may hold this one's event loop.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, connected()).result()
