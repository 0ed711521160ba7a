"""Makes a log's messages and tool calls into typed turns. Each format only says what its records mean."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any, NamedTuple, TypeVar

from audit.conversations.tools import has_failed, touched_files, was_missing
from audit.conversations.turns import (
    READ,
    ROLES,
    TURN_BREAK,
    AgentTurn,
    FileRead,
    FileWrite,
    HumanTurn,
    Rating,
    Retrieval,
    ToolResult,
    Turn,
    UserTurn,
    first_text,
    key_of,
    seconds,
    spoken,
)

T = TypeVar("T", bound=Turn)

REMEMBERED = 5_000
"""Conversations, and calls that await their result. Past that the oldest is forgotten, which bounds memory."""
ASKED_CHARACTERS = 3_000
TIME_KEYS = ("time", "timestamp", "created_at", "created", "ts")
SESSION_KEYS = ("session", "session_id", "sessionId", "conversation_id", "thread_id", "conversation")
USER_KEYS = ("user_reference", "user_id", "userId")


@dataclass(slots=True)
class Origin:
    """Whose a record is, and from when."""

    agent: str
    time: float
    session: str = ""
    cwd: str = ""
    user: str = ""


class _Call(NamedTuple):
    tool: str
    files: list[FileRead | FileWrite]


@dataclass(kw_only=True)
class Recorder:
    name: str
    default: Origin
    zone: tzinfo
    read_tools: Collection[str] = ()
    write_tools: Collection[str] = ()
    is_subagents: bool = False
    line: int = 0
    turns: list[Turn] = field(default_factory=list)
    remark: str = ""
    why_no_reply: str = ""
    _asked: dict[tuple[str, str], str] = field(default_factory=dict)
    _calls: dict[str, _Call] = field(default_factory=dict)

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
            first_text(record, *USER_KEYS) or first_text(inner, *USER_KEYS) or outer.user,
        )

    def role_of(self, given: object) -> str:
        """Empty for a role that isn't known, which is reported: its words may well be the agent's."""
        role = ROLES.get(str(given).strip().lower(), "")
        if not role:
            self.not_graded("role", given)
        return role

    def not_graded(self, key: str, value: object) -> None:
        self.say(f"Messages with the {key} {str(value)[:40]!r} aren't graded, the first being on line {self.line:,}.")

    def say(self, remark: str) -> None:
        """What is wrong with the log. The first remark stands."""
        self.remark = self.remark or remark

    def lacks_reply(self, why: str) -> None:
        """A reply was due here. It is reported only if the whole log has none."""
        self.why_no_reply = self.why_no_reply or why

    def turn(self, kind: type[T], origin: Origin, turn_id: str = "", **fields: Any) -> T:
        """It isn't recorded until it is added to `turns`."""
        return kind(
            id=turn_id or f"{self.name}:{self.line}",
            line=self.line,
            time=origin.time,
            agent=origin.agent,
            session=origin.session,
            user=origin.user,
            asked=self._asked.get((origin.agent, origin.session), ""),
            **fields,
        )

    def file_turn(self, kind: str, origin: Origin, turn_id: str, path: str) -> FileRead | FileWrite:
        fields = {"path": path.replace("\0", "")[:1000], "cwd": origin.cwd}
        if kind == READ:
            return self.turn(FileRead, origin, turn_id, **fields)
        return self.turn(FileWrite, origin, turn_id, **fields)

    def user_said(
        self,
        origin: Origin,
        text: str,
        *,
        turn_id: str = "",
        starts_conversation: bool = False,
        is_history: bool = False,
        occasion: object = None,
    ) -> None:
        """Without an id or an occasion it is known by its words and the question before, so a repeat is no news."""
        earlier = self._asked.pop((origin.agent, origin.session), "")
        if starts_conversation:
            earlier = ""
        asked = text.replace(TURN_BREAK, " ")[-ASKED_CHARACTERS:]
        if earlier:
            asked = f"{earlier}{TURN_BREAK}{asked}"
        self._asked[origin.agent, origin.session] = asked[-ASKED_CHARACTERS:]
        forget_oldest(self._asked)
        if not text:
            return
        if "fake_id" in turn_id:
            turn_id = ""
        turn = self.turn(UserTurn, origin, turn_id, text=text, is_first=not earlier, is_new=not is_history)
        if not is_history:
            turn.keys = (key_of(origin.agent, origin.session, "user", earlier.rpartition(TURN_BREAK)[2], text),)
            if occasion := turn_id or occasion:
                turn.keys, turn.aliases = (key_of(origin.agent, origin.session, "user", occasion, text),), turn.keys
        self.turns.append(turn)

    def recalled(self, origin: Origin, text: str) -> None:
        """An earlier reply that is given as history. It isn't graded, but the user's next turn may dispute it."""
        if text.strip():
            self.turns.append(self.turn(AgentTurn, origin, text=text, is_new=False))

    def human_said(self, origin: Origin, text: str, *, turn_id: str = "") -> None:
        if text.strip():
            turn = self.turn(HumanTurn, origin, turn_id, text=text)
            turn.keys = (key_of(origin.session, "human", turn_id or turn.question, text),)
            self.turns.append(turn)

    def retrieved(self, origin: Origin, sources: Iterable[str]) -> None:
        if given := tuple(source for source in sources if source):
            self.turns.append(self.turn(Retrieval, origin, sources=given))

    def rated(
        self,
        origin: Origin,
        *,
        is_up: bool,
        turn_id: str = "",
        message_id: str = "",
        question: str = "",
        answer: str = "",
        comment: str = "",
    ) -> None:
        fields = {"message_id": message_id, "rated_question": question, "answer": spoken(answer), "comment": comment}
        turn = self.turn(Rating, origin, turn_id, is_up=is_up, **fields)
        turn.keys = (key_of(origin.session, "rating", turn_id or message_id or turn.question, question, is_up),)
        self.turns.append(turn)

    def rated_reply(self, origin: Origin, reply: AgentTurn, *, is_up: bool | None, comment: str = "") -> None:
        """For a rating that the log keeps with its reply. None is neither up nor down."""
        if is_up is not None:
            about = {"message_id": reply.id, "question": reply.question, "answer": reply.text}
            self.rated(origin, is_up=is_up, comment=comment, **about)
            # The reply's id may be only its line, which moves.
            self.turns[-1].keys = (key_of(reply.keys[0], "rating", is_up),)

    def replied(self, origin: Origin, text: str, *, turn_id: str = "", occasion: object = None) -> AgentTurn | None:
        """`occasion` tells a reply that was just given from the same words in another conversation.

        Without one the reply may be repeated history, and is known by its question and its text.
        """
        if not text.strip():
            return None
        if "fake_id" in turn_id:  # the OpenAI Agents SDK's stand-in, which every reply shares
            turn_id = ""
        reply = self.turn(AgentTurn, origin, turn_id, text=text)
        as_history = key_of(origin.agent, origin.session, reply.question, text)
        if occasion := turn_id or occasion:
            reply.keys, reply.aliases = (key_of(origin.agent, occasion, text),), (as_history,)
        else:
            reply.keys = (as_history,)
        if (answer := spoken(text)) != text:  # clients send history back without its reasoning
            reply.aliases += (key_of(origin.agent, origin.session, reply.question, answer),)
        self.turns.append(reply)
        return reply

    def called(self, origin: Origin, call_id: str, tool: str, arguments: Any) -> None:
        files = []
        for kind, path in touched_files(tool, arguments, self.read_tools, self.write_tools):
            turn = self.file_turn(kind, origin, call_id, path)
            # Short ids like call_1 start again in every conversation.
            scope = (turn.session, turn.question) if len(call_id) < 16 else ()
            turn.keys = (key_of(turn.agent, call_id, kind, turn.path, *scope),)
            files.append(turn)
        self._calls[call_id] = _Call(tool, files)
        forget_oldest(self._calls)

    def returned(
        self, origin: Origin, call_id: str, result: str, *, is_error: bool | None = None, tool: str = ""
    ) -> None:
        """A read or a write counts once its result is known, and a write that failed wrote nothing."""
        called, files = self._calls.pop(call_id, _Call("", []))
        tool = called or tool
        failed = has_failed(result, is_error)
        self.turns.append(self.turn(ToolResult, origin, call_id, tool=tool, text=result, has_failed=failed))
        for turn in files:
            if not failed:
                self.turns.append(turn)
            elif isinstance(turn, FileRead):
                turn.is_missing = was_missing(result)
                self.turns.append(turn)


def forget_oldest(remembered: dict[Any, Any]) -> None:
    if len(remembered) > REMEMBERED:
        del remembered[next(iter(remembered))]
