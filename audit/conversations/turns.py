"""The turns that are read from any log, and small readers of the values that logs hold."""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import Any, NamedTuple

from kebivo.lib.dates import parse_moment
from kebivo.nlp.reasoning import answer_in

# These words are part of stored keys.
REPLY, READ, WRITE = "reply", "read", "write"
TURN_BREAK = "\0"
ROLES = (
    dict.fromkeys(("assistant", "agent", "ai", "bot", "chatbot", "model"), "assistant")
    | dict.fromkeys(("user", "human", "customer"), "user")
    | dict.fromkeys(("system", "developer", "function"), "other")
    | {"tool": "tool", "human_agent": "human_agent"}
)
"""By what logs call them."""
MALFORMED = (KeyError, IndexError, TypeError, ValueError, AttributeError, RecursionError)
"""What reading a record of the wrong shape raises."""


@dataclass(slots=True, kw_only=True, eq=False)
class Turn:
    id: str
    time: float
    agent: str
    session: str
    asked: str = ""
    """The user's latest turns, with TURN_BREAK between them."""
    user: str = ""
    """The log's reference to the person who asked."""
    log: str = ""
    line: int = 0
    is_posted: bool = False
    is_new: bool = True
    """One that isn't was met before, or is history. It comes only as the context of others."""
    keys: tuple[bytes, ...] = ()
    """It has been met before if any of these has. A turn with none is context, and comes whenever its log is read."""
    aliases: tuple[bytes, ...] = ()
    """How it will look when a later request repeats it as history."""

    @property
    def question(self) -> str:
        return self.asked.rpartition(TURN_BREAK)[2]


@dataclass(slots=True, kw_only=True, eq=False)
class UserTurn(Turn):
    text: str
    is_first: bool = False
    """In a log without conversation ids, only this tells one conversation from the next."""


@dataclass(slots=True, kw_only=True, eq=False)
class AgentTurn(Turn):
    text: str
    response_id: str = ""
    """The model's own id for it, by which a rating may name it too."""


@dataclass(slots=True, kw_only=True, eq=False)
class HumanTurn(Turn):
    """What a person said in the agent's place."""

    text: str


@dataclass(slots=True, kw_only=True, eq=False)
class Rating(Turn):
    is_up: bool
    message_id: str = ""
    """Without one it is about `rated_question`, or else the reply before it."""
    rated_question: str = ""
    answer: str = ""
    comment: str = ""


@dataclass(slots=True, kw_only=True, eq=False)
class Retrieval(Turn):
    """It comes before the reply that used it."""

    sources: tuple[str, ...]
    """Paths, addresses or passages."""


@dataclass(slots=True, kw_only=True, eq=False)
class ToolResult(Turn):
    tool: str
    """Empty where the log doesn't have the call."""
    text: str
    has_failed: bool


@dataclass(slots=True, kw_only=True, eq=False)
class FileRead(Turn):
    path: str
    cwd: str = ""
    is_missing: bool | None = False
    """The file wasn't there. None when the read failed without saying why."""


@dataclass(slots=True, kw_only=True, eq=False)
class FileWrite(Turn):
    path: str
    cwd: str = ""


class UnreadableLog(NamedTuple):
    """It comes in the stream too, so that no check can take a broken log for a quiet one."""

    name: str
    cause: str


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
            if number > 1e11:  # as seconds, that would be past the year 5000
                number /= 1000
        return datetime.fromtimestamp(number, UTC).timestamp() if number > 0 else None
    except (TypeError, ValueError, OverflowError, OSError):
        return None


def spoken(reply: str) -> str:
    """What the user got of it: no reasoning, and nothing where a tracer hid the text."""
    if "<" in reply and (answer := answer_in(reply)) != reply:
        return answer.strip()
    return "" if reply == "__REDACTED__" else reply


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
