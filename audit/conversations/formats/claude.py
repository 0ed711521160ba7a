from audit.conversations.formats.base import Format, Record
from audit.conversations.recorder import Origin, Recorder
from audit.conversations.turns import AgentTurn, first_text, key_of, text_in

MARKS = ("sessionId", "leafUuid", "parentUuid", "parent_tool_use_id", "snapshot")
NOT_SPOKEN = ("isApiErrorMessage", "isMeta", "isCompactSummary", "isSidechain", "parent_tool_use_id", "error")
OPEN_REPLIES = 200


class Claude(Format):
    title = "Claude Code"

    def __init__(self, recorder: Recorder) -> None:
        super().__init__(recorder)
        self.last = recorder.default
        self.unfinished: dict[str, AgentTurn] = {}

    def recognises(self, record: Record) -> bool:
        is_sdk = "session_id" in record and ("subtype" in record or "message" in record or "uuid" in record)
        return "type" in record and (is_sdk or any(mark in record for mark in MARKS) or record["type"] == "summary")

    def read(self, record: Record) -> None:
        # The SDK's stream gives the working folder once, and a sub-agent works for its parent.
        origin = self.last = self.recorder.origin(record, self.last)
        if record.get("isSidechain") or self.recorder.is_subagents:
            origin.agent = self.recorder.default.agent
        if record["type"] not in ("user", "assistant") or "message" not in record:
            return
        message, is_spoken = record["message"], not (self.recorder.is_subagents or any(map(record.get, NOT_SPOKEN)))
        blocks = message["content"] if isinstance(message["content"], list) else []
        for block in blocks:
            if block["type"] == "tool_use":
                self.recorder.called(origin, block["id"], block["name"], block.get("input"))
            elif block["type"] == "tool_result":
                self.recorder.returned(
                    origin, block["tool_use_id"], text_in(block.get("content")), is_error=bool(block.get("is_error"))
                )
        if is_spoken and message.get("model") != "<synthetic>" and (text := text_in(message["content"], ("text",))):
            if record["type"] == "user":
                self.recorder.user_said(origin, text)
            else:
                self._add_block(record, origin, text)

    def _add_block(self, record: Record, origin: Origin, text: str) -> None:
        """A reply's blocks come on separate lines."""
        uuid, message_id = first_text(record, "uuid"), first_text(record["message"], "id")
        name = f"{origin.session} {message_id or uuid or self.recorder.line}"
        if reply := self.unfinished.get(name):
            if text not in reply.text:
                reply.text += f"\n\n{text}"
            return
        original = first_text(record.get("forkedFrom") or {}, "messageUuid") or uuid
        keys = tuple(key_of(origin.agent, each, text) for each in (original, message_id) if each)
        self.unfinished[name] = self.recorder.turn(
            AgentTurn, origin, uuid or message_id, keys=keys or (key_of(name, text),), text=text
        )
        if len(self.unfinished) > OPEN_REPLIES:
            self.recorder.turns.append(self.unfinished.pop(next(iter(self.unfinished))))

    def finish(self) -> None:
        self.recorder.turns += self.unfinished.values()
