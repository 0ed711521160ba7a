from audit.conversations.formats.base import Format, Record
from audit.conversations.recorder import Origin
from audit.conversations.turns import AgentTurn, FileRead, first_text, key_of, seconds


class Kebivo(Format):
    title = "Kebivo's own"

    def recognises(self, record: Record) -> bool:
        kind = record.get("type")
        return kind in ("read", "write") or (
            kind == "message" and "content" not in record and ("text" in record or "agent" in record)
        )

    def read(self, record: Record) -> None:
        recorder, kind, turn_id = self.recorder, record["type"], first_text(record, "id")
        time = seconds(record.get("time"), recorder.zone)
        if time is None and record.get("time"):
            raise ValueError("The time can't be read.")
        origin = Origin(
            first_text(record, "agent") or recorder.default.agent,
            time or recorder.default.time,
            first_text(record, "session"),
        )
        content = record["text" if kind == "message" else "path"]
        if not isinstance(content, str):
            raise TypeError("Not text.")
        keys = (key_of(origin.agent, origin.session, turn_id or time, kind, content),)
        has_failed = record.get("ok", True) in (False, "false")
        role = str(record.get("role", "assistant")).lower()
        if kind != "message":
            turn = recorder.file_turn(kind, origin, turn_id, content)
            turn.keys = keys
            if isinstance(turn, FileRead):
                turn.is_missing = has_failed
            if isinstance(turn, FileRead) or not has_failed:
                recorder.turns.append(turn)
        elif role == "assistant":
            recorder.turns.append(recorder.turn(AgentTurn, origin, turn_id, keys=keys, text=content))
        elif role == "user":
            recorder.user_said(origin, content)
        elif role == "tool":
            recorder.returned(origin, turn_id, content, is_error=has_failed)
