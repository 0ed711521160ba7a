"""Turns a log's turns and tool calls into events. Each format only says what its records mean."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any

from audit.conversations.tools import has_failed, touched_files, was_missing
from audit.conversations.turns import READ, REPLY, TURN_BREAK, Event, first_text, key_of, seconds

REMEMBERED = 5_000
ASKED_CHARACTERS = 3_000
TIME_KEYS = ("time", "timestamp", "created_at", "created", "ts")
SESSION_KEYS = ("session", "session_id", "sessionId", "conversation_id", "thread_id", "conversation")


@dataclass(slots=True)
class Origin:
    """Whose a record is, and from when."""

    agent: str
    time: float
    session: str = ""
    cwd: str = ""


@dataclass(kw_only=True)
class Recorder:
    name: str
    default: Origin
    zone: tzinfo
    read_tools: Collection[str] = ()
    write_tools: Collection[str] = ()
    is_subagents: bool = False
    line: int = 0
    events: list[Event] = field(default_factory=list)
    remark: str = ""
    _asked: dict[tuple[str, str], str] = field(default_factory=dict)
    _calls: dict[str, list[Event]] = field(default_factory=dict)

    def own_time(self, record: dict[str, Any]) -> float | None:
        for name in TIME_KEYS:
            if name in record and (time := seconds(record[name], self.zone)):
                return time
        return None

    def origin(self, record: dict[str, Any], within: Origin | None = None) -> Origin:
        outer = within or self.default
        inner = record["metadata"] if isinstance(record.get("metadata"), dict) else {}
        return Origin(
            first_text(record, "agent", "agent_id") or first_text(inner, "agent", "agent_id") or outer.agent,
            self.own_time(record) or outer.time,
            first_text(record, *SESSION_KEYS) or first_text(inner, *SESSION_KEYS) or outer.session,
            first_text(record, "cwd") or outer.cwd,
        )

    def user_said(self, origin: Origin, text: str, *, starts_conversation: bool = False) -> None:
        earlier = self._asked.pop((origin.agent, origin.session), "")
        turn = text.replace(TURN_BREAK, " ")[-ASKED_CHARACTERS:]
        turns = turn if starts_conversation or not earlier else f"{earlier}{TURN_BREAK}{turn}"
        self._asked[origin.agent, origin.session] = turns[-ASKED_CHARACTERS:]
        if len(self._asked) > REMEMBERED:
            del self._asked[next(iter(self._asked))]

    def event(self, kind: str, origin: Origin, event_id: str, keys: tuple[bytes, ...], **fields: Any) -> Event:
        return Event(
            type=kind,
            id=event_id or f"{self.name}:{self.line}",
            time=origin.time,
            agent=origin.agent,
            session=origin.session,
            cwd=origin.cwd,
            keys=keys,
            asked=self._asked.get((origin.agent, origin.session), ""),
            **fields,
        )

    def replied(self, origin: Origin, text: str, *, event_id: str = "", occasion: object = None) -> None:
        """`occasion` tells a reply that was just given from the same words in another conversation.

        Without one the reply may be repeated history, and is known by its question and its text.
        """
        if not text.strip():
            return
        event_id = "" if "fake_id" in event_id else event_id
        event = self.event(REPLY, origin, event_id, (), text=text)
        as_history = key_of(origin.agent, origin.session, event.asked.rpartition(TURN_BREAK)[2], text)
        occasion = event_id or occasion
        event.keys, event.aliases = (
            ((key_of(origin.agent, occasion, text),), (as_history,)) if occasion else ((as_history,), ())
        )
        self.events.append(event)

    def called(self, origin: Origin, call_id: str, tool: str, arguments: Any) -> None:
        events = [
            self.event(kind, origin, call_id, (), path=path.replace("\0", "")[:1000])
            for kind, path in touched_files(tool, arguments, self.read_tools, self.write_tools)
        ]
        for event in events:
            # Short ids like call_1 start again in every conversation.
            scope = (event.session, event.asked.rpartition(TURN_BREAK)[2]) if len(call_id) < 16 else ()
            event.keys = (key_of(event.agent, call_id, event.type, event.path, *scope),)
        if events:
            self._calls[call_id] = events
            if len(self._calls) > REMEMBERED:
                del self._calls[next(iter(self._calls))]

    def returned(self, call_id: str, result: str, *, is_error: bool | None = None) -> None:
        """A call counts once its result is known, and a write that failed wrote nothing."""
        for event in self._calls.pop(call_id, ()):
            if not has_failed(result, is_error):
                self.events.append(event)
            elif event.type == READ:
                event.is_missing = was_missing(result)
                self.events.append(event)
