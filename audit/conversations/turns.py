"""What is read from any transcript: replies, reads and writes."""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import Any

from kebivo.lib.dates import parse_moment

REPLY, READ, WRITE = "reply", "read", "write"
TURN_BREAK = "\0"


@dataclass(slots=True, kw_only=True)
class Event:
    type: str
    id: str
    time: float
    agent: str
    session: str
    keys: tuple[bytes, ...]
    """It has been met before if any of these has."""
    aliases: tuple[bytes, ...] = ()
    """How it will look when a later request repeats it as history."""
    text: str = ""
    asked: str = ""
    """The user's latest turns, with TURN_BREAK between them."""
    path: str = ""
    cwd: str = ""
    is_missing: bool | None = False
    """Of a read: the file wasn't there. None when it failed without saying why."""
    is_posted: bool = False


def key_of(*parts: object) -> bytes:
    return hashlib.blake2b("\x1f".join(map(str, parts)).encode(errors="replace"), digest_size=8).digest()


def seconds(value: Any, zone: tzinfo) -> float | None:
    """From a time in words, or a number of seconds, milliseconds, microseconds or nanoseconds."""
    if value is None or isinstance(value, bool):
        return None
    try:
        if isinstance(value, str) and not value.replace(".", "", 1).isdigit():
            moment = parse_moment(value)
            return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp()
        number = float(value)
        for _ in range(3):
            number /= 1000 if number > 1e11 else 1
        return datetime.fromtimestamp(number, UTC).timestamp() if number > 0 else None
    except (TypeError, ValueError, OverflowError, OSError):
        return None


def first_text(record: dict[str, Any], *names: str) -> str:
    for name in names:
        if isinstance(value := record.get(name), str | int) and value != "":
            return str(value)[:256].replace("\0", "")
    return ""


def text_in(content: Any, kinds: tuple[str, ...] = ("text", "output_text", "input_text", "refusal")) -> str:
    """A string, or the text among a list of parts."""
    if isinstance(content, str):
        return content
    texts = []
    for part in content if isinstance(content, list) else [content]:
        if isinstance(part, dict) and part.get("type", "text") in kinds:
            part = part.get("text") or part.get("refusal") or part.get("content")
            part = part.get("value") if isinstance(part, dict) else part
        if isinstance(part, str) and part:
            texts.append(part)
    return "\n".join(texts)
