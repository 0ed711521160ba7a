from audit.conversations.formats.base import Conversations, Record
from audit.conversations.recorder import Origin
from audit.conversations.turns import ROLES, first_text, text_in


class OpenAiChat(Conversations):
    title = "OpenAI chat"
    output_keys = ("choices",)

    def is_message(self, item: Record) -> bool:
        return str(item.get("role")).lower() in ROLES

    def read_message(self, item: Record, origin: Origin, occasion: object) -> None:
        text = text_in(item.get("content") or item.get("text") or item.get("parts") or item.get("message"))
        # An item with neither a role nor words, such as a chunk of a stream, loses nothing.
        role = self.recorder.role_of(item.get("role")) if text or "role" in item else ""
        if role == "user":
            self.recorder.user_said(origin, text)
        elif role == "tool":
            self.recorder.returned(origin, first_text(item, "tool_call_id"), text)
        elif role == "assistant":
            said = text or text_in(item.get("refusal"))
            self.recorder.replied(origin, said, turn_id=first_text(item, "id"), occasion=occasion)
            for call in item.get("tool_calls") or ():
                function = call.get("function") or {}
                self.recorder.called(
                    origin, first_text(call, "id"), first_text(function, "name"), function.get("arguments")
                )
