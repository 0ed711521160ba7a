"""The socket that the web processes share, and the address that people reach it at."""

import socket

from django.conf import settings

from kebivo import environment
from kebivo.lib.errors import Refusal

EVERY_INTERFACE = ("0.0.0.0", "::", "")


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise Refusal(f"--port must be between 0 and 65535, not {port}.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise Refusal(f"Can't listen on {host}:{port}: {cause}. Choose another --host or --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def publish_address(host: str, port: int) -> str:
    """Settle the base URL, and leave it in the data folder for the links that other commands write."""
    if host in EVERY_INTERFACE:
        name = "127.0.0.1"
    elif ":" in host:
        name = f"[{host}]"
    else:
        name = host
    if not environment.text("KEBIVO_BASE_URL"):
        settings.BASE_URL = f"http://{name}:{port}"
    (settings.DATA_DIR / environment.ADDRESS_FILE).write_text(settings.BASE_URL)
    return settings.BASE_URL
