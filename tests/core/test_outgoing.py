import gzip
import itertools
import socket
import threading
import time
from contextlib import contextmanager, suppress
from ipaddress import ip_network

import pytest

from kebivo.core.outgoing.addresses import is_allowed
from kebivo.core.outgoing.http import OutgoingError, send_request

PRIVATE = (
    "127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 192.0.0.8 255.255.255.255 "
    "::1 :: fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1:: ::a00:1"
)


@pytest.mark.parametrize("address", PRIVATE.split())
def test_private_addresses_are_refused(address):
    assert not is_allowed(address, [])


def test_public_and_allowed_addresses_pass():
    assert all(is_allowed(address, []) for address in ("93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"))
    assert is_allowed("::ffff:10.2.0.1", [ip_network("10.2.0.0/16")])
    assert not is_allowed("10.3.0.1", [ip_network("10.2.0.0/16")])


def test_a_name_is_judged_by_its_address(web_server):
    server = web_server()

    with pytest.raises(OutgoingError, match="KEBIVO_ALLOW_NETWORKS"):
        send_request("GET", f"http://localhost:{server.server_port}/")

    assert not server.requests


def test_redirects_and_proxies_are_not_followed(web_server, loopback_allowed, monkeypatch):
    elsewhere = web_server()
    server = web_server(lambda request: (307, b"", {"Location": elsewhere.url}))
    monkeypatch.setenv("HTTP_PROXY", elsewhere.url)

    assert send_request("POST", server.url, body=b"{}").status == 307
    assert not elsewhere.requests


def test_the_size_limit_counts_after_decompression(web_server, loopback_allowed):
    server = web_server(lambda request: (200, gzip.compress(bytes(20_000_000)), {"Content-Encoding": "gzip"}))

    with pytest.raises(OutgoingError, match="over 100,000 bytes"):
        send_request("GET", server.url, max_bytes=100_000)


@contextmanager
def trickling(start, drip):
    def serve():
        with suppress(OSError), listener.accept()[0] as connection:
            for chunk in itertools.chain([start], itertools.repeat(drip, 2000)):
                connection.sendall(chunk)
                time.sleep(0.01)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/secret-path"


@pytest.mark.parametrize(
    ("start", "drip"), [(b"", b""), (b"HTTP/1.1 200 OK\r\nX: ", b"x"), (b"HTTP/1.1 200 OK\r\n\r\n", b"x")]
)
def test_a_server_that_hangs_or_trickles_meets_the_deadline(loopback_allowed, start, drip):
    with (
        trickling(start, drip) as url,
        pytest.raises(OutgoingError, match=r"^No full reply came within 0\.3 seconds\.$"),
    ):
        send_request("GET", url, timeout=0.3)
