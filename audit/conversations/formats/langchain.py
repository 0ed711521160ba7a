from audit.conversations.formats.base import Conversations, Record
from audit.conversations.recorder import Origin
from audit.conversations.turns import first_text, text_in

KINDS = ("human", "ai", "tool", "system", "remove")


def _opened(item: Record) -> tuple[str, Record]:
    """A message's kind and fields, whether it is flat, under `data` or a constructor."""
    kind, fields = item.get("type"), item.get("data") if isinstance(item.get("data"), dict) else item
    if "lc" in item and isinstance(item.get("kwargs"), dict) and isinstance(item.get("id"), list):
        kind, fields = "".join(item["id"][-1:]), item["kwargs"]
    return str(kind).lower().removesuffix("chunk").removesuffix("message"), fields or {}


class LangChain(Conversations):
    title = "LangChain"

    def is_message(self, item: Record) -> bool:
        kind, fields = _opened(item)
        return kind in KINDS and "content" in fields

    def time_of(self, item: Record) -> float | None:
        return self.recorder.own_time(item) or self.recorder.own_time(_opened(item)[1].get("response_metadata") or {})

    def read_message(self, item: Record, origin: Origin, occasion: object) -> None:
        kind, fields = _opened(item)
        text = text_in(fields.get("content"), ("text",))
        role = self.recorder.role_of(fields.get("role") or kind) if text and kind not in KINDS else ""
        if kind == "human" or role == "user":
            self.recorder.user_said(origin, text)
        elif kind == "tool":
            is_error = fields.get("status") == "error" or None  # file tools return their errors as a success
            self.recorder.returned(origin, first_text(fields, "tool_call_id"), text, is_error=is_error)
        elif kind == "ai" or role == "assistant":
            self.recorder.replied(origin, text, turn_id=first_text(fields, "id"), occasion=occasion)
            for call in fields.get("tool_calls") or ():
                self.recorder.called(origin, first_text(call, "id"), first_text(call, "name"), call.get("args"))
