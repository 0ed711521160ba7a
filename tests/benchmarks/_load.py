"""Sixteen clients on kept connections, light enough to leave the cores to the server."""

import asyncio
import itertools
import json
import re
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager
from urllib.parse import urlsplit

import requests

from tests.support.servers import free_port, wait_for
from tests.support.site import ROOT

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


@contextmanager
def served(site, application):
    """The address of this ASGI application, run with the site's settings."""
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = [sys.executable, "-m", "uvicorn", application, "--port", str(port)]
    with site.log_file.with_name("uvicorn.log").open("w") as log:
        options = ["--log-level", "critical", "--lifespan", "off"]
        server = subprocess.Popen([*command, *options], env=site.env, cwd=ROOT, stderr=log)

    def is_up():
        try:
            return requests.get(url).status_code
        except requests.ConnectionError:
            return False

    try:
        wait_for(is_up)
        yield url
    finally:
        server.terminate()
        server.wait()
