from audit.conversations.formats.base import Format, Record
from audit.conversations.recorder import Origin
from audit.conversations.turns import READ, REPLY, first_text, key_of, seconds


class Kebivo(Format):
    title = "Kebivo's own"

    def recognises(self, record: Record) -> bool:
        kind = record.get("type")
        return kind in ("read", "write") or (
            kind == "message" and "content" not in record and ("text" in record or "agent" in record)
        )

    def read(self, record: Record) -> None:
        recorder, kind, event_id = self.recorder, record["type"], first_text(record, "id")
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
        role = str(record.get("role", "assistant")).lower()
        if kind == "message" and role != "assistant":
            if role == "user":
                recorder.user_said(origin, content)
            return
        keys = (key_of(origin.agent, origin.session, event_id or time, kind, content),)
        has_failed = record.get("ok", True) in (False, "false")
        if kind == "message":
            recorder.events.append(recorder.event(REPLY, origin, event_id, keys, text=content))
        elif kind == READ or not has_failed:
            path = content.replace("\0", "")[:1000]
            recorder.events.append(recorder.event(kind, origin, event_id, keys, path=path, is_missing=has_failed))
