import json
from dataclasses import dataclass
from typing import Any, Protocol

from kebivo.core.models import Delivery, Destination
from kebivo.core.outgoing.addresses import is_web_address
from kebivo.core.outgoing.http import OutgoingError, send_request
from kebivo.lib.errors import Refusal


@dataclass(frozen=True)
class Outcome:
    succeeded: bool
    detail: str
    retry_after: str = ""
    is_gone: bool = False


class Channel(Protocol):
    def check(self, destination: Destination) -> None:
        """Raises Refusal if the destination could never work. Makes no connection."""

    def send(self, delivery: Delivery) -> Outcome: ...


def check_url(destination: Destination) -> None:
    if not is_web_address(destination.url):
        raise Refusal("It needs a url that starts with https:// or http://.")


def encode(body: Any) -> bytes:
    return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode()


def post(url: str, body: bytes, headers: dict[str, str] | None = None) -> Outcome:
    try:
        reply = send_request("POST", url, headers=headers, body=body, max_bytes=0)
    except OutgoingError as error:
        return Outcome(False, str(error))
    return Outcome(reply.ok, reply.summary, reply.headers.get("Retry-After", ""), is_gone=reply.status == 410)
