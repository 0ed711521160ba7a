"""Sixteen clients on kept connections, light enough to leave the cores to the server."""

import asyncio
import itertools
import json
import re
import socket
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import urlsplit

import requests
import uvloop

from tests.support.site import ROOT

CLIENTS = 16
REPORT = {"question": "What does rule NUMBER of the handbook say?", "tags": ["leave"], "agent_id": "a"}
LENGTH = re.compile(rb"content-length: (\d+)", re.I)
_numbers = itertools.count()


class Call(NamedTuple):
    path: str
    headers: dict
    body: dict


def _tool_call(version, headers=(), **more):
    params = {"name": "report_knowledge_gap", "arguments": REPORT, **more}
    headers = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": version, **dict(headers)}
    return Call("/mcp", headers, {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})


REST = Call("/api/v1/feedback", {}, {"event_type": "knowledge_gap", **REPORT})
MCP_2025 = _tool_call("2025-06-18")
MCP_2026 = _tool_call(
    "2026-07-28",
    {"Mcp-Method": "tools/call", "Mcp-Name": "report_knowledge_gap"},
    _meta={"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}},
)


def _requests(call, token):
    """Each question is asked three times."""
    headers = {"Host": "localhost", "Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    lines = [f"POST {call.path} HTTP/1.1", *(f"{name}: {value}" for name, value in (headers | call.headers).items())]
    head, pattern = "\r\n".join(lines), json.dumps(call.body)
    for number in _numbers:
        body = pattern.replace("NUMBER", str(number // 3))
        yield f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()


async def _client(port, to_send, goes_on, outcomes):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    while goes_on():
        writer.write(next(to_send))
        length = LENGTH.search(await reader.readuntil(b"\r\n\r\n"))
        body = await (reader.readexactly(int(length[1])) if length else reader.readuntil(b"\r\n0\r\n\r\n"))
        outcomes[b'"accepted"' in body] += 1
    writer.close()


def _send(url, token, call, seconds, goes_on=None):
    """The numbers of accepted reports and of errors, and the seconds that they took."""
    outcomes, to_send, start = Counter(), _requests(call, token), time.perf_counter()
    goes_on = goes_on or (lambda: time.perf_counter() - start < seconds)

    async def everyone():
        await asyncio.gather(*(_client(urlsplit(url).port, to_send, goes_on, outcomes) for _ in range(CLIENTS)))

    uvloop.run(everyone())
    return outcomes[True], outcomes[False], time.perf_counter() - start


def load(url, token, *, seconds=4, goes_on=None):
    """Reports accepted over REST a second, and the number of errors."""
    accepted, errors, took = _send(url, token, REST, seconds, goes_on)
    return accepted / took, errors


class Turn(NamedTuple):
    accepted: int
    rate: float
    server_cpu: float
    """Seconds of the web process for each report. A PostgreSQL server's own are not in it."""
    client_share: float
    """Of one core. Near 1, the clients would be what is measured."""


def turn(url, token, call=REST, *, seconds):
    """For a server from `served`."""
    server_before, client_before = requests.get(f"{url}/cpu").json(), time.process_time()
    accepted, errors, took = _send(url, token, call, seconds)
    client_cpu, server_cpu = time.process_time() - client_before, requests.get(f"{url}/cpu").json() - server_before
    assert not errors, f"{errors} calls of {call.path} failed"
    return Turn(accepted, accepted / took, server_cpu / accepted, client_cpu / took)


@contextmanager
def served(site, application):
    """The address of this ASGI application, run with the site's settings and with its log going to a file."""
    with socket.create_server(("127.0.0.1", 0)) as listener, site.log_file.open("a") as log:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        command = [sys.executable, "-m", "tests.benchmarks._web", str(listener.fileno()), application]
        server = subprocess.Popen(command, env=site.env, cwd=ROOT, stderr=log, pass_fds=[listener.fileno()])
    try:
        requests.get(f"{url}/cpu", timeout=120)
        yield url
    finally:
        server.terminate()
        server.wait()
