"""Sixteen clients on kept connections, light enough to leave the cores to the server."""

import asyncio
import itertools
import json
import re
import time
from collections import Counter
from urllib.parse import urlsplit

CLIENTS = 16
MCP_VERSION = "2025-06-18"
_numbers = itertools.count()


def _request(token, over_mcp):
    fields = {
        "question": f"What does rule {next(_numbers) // 3} of the handbook say?",
        "tags": ["leave"],
        "agent_id": "a",
    }
    call = {"name": "report_knowledge_gap", "arguments": fields}
    content = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    body = json.dumps(content if over_mcp else {"event_type": "knowledge_gap", **fields})
    return (
        f"POST {'/mcp' if over_mcp else '/api/v1/feedback'} HTTP/1.1\r\nHost: localhost\r\n"
        f"Authorization: Bearer {token}\r\nContent-Type: application/json\r\nMCP-Protocol-Version: {MCP_VERSION}\r\n"
        f"Accept: application/json, text/event-stream\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    ).encode()


async def _client(port, token, over_mcp, goes_on, outcomes):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    while goes_on():
        writer.write(_request(token, over_mcp))
        head = await reader.readuntil(b"\r\n\r\n")
        length = re.search(rb"content-length: (\d+)", head, re.I)
        body = await (reader.readexactly(int(length[1])) if length else reader.readuntil(b"\r\n0\r\n\r\n"))
        outcomes[b"accepted" in body] += 1
    writer.close()


def load(url, token, *, over_mcp=False, seconds=4, goes_on=None):
    """Accepted reports a second, and the number of errors."""
    outcomes, start = Counter(), time.perf_counter()
    goes_on = goes_on or (lambda: time.perf_counter() - start < seconds)

    async def everyone():
        await asyncio.gather(*(_client(urlsplit(url).port, token, over_mcp, goes_on, outcomes) for _ in range(CLIENTS)))

    asyncio.run(everyone())
    return outcomes[True] / (time.perf_counter() - start), outcomes[False]
