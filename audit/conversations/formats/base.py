from typing import Any

from audit.conversations.recorder import Origin, Recorder
from audit.conversations.turns import first_text

Record = dict[str, Any]
WRAPPERS = ("request", "response", "body", "values", "channel_values")


class Format:
    title: str

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder

    def recognises(self, record: Record) -> bool:
        raise NotImplementedError

    def read(self, record: Record) -> None:
        """May raise KeyError, TypeError, ValueError or AttributeError at a record that is malformed."""
        raise NotImplementedError

    def finish(self) -> None:
        """Record whatever was held back for lines that never came."""


class Conversations(Format):
    """A format whose records are single messages, or requests and responses that hold lists of them."""

    history_keys: tuple[str, ...] = ("messages",)
    output_keys: tuple[str, ...] = ()

    def is_message(self, item: Record) -> bool:
        raise NotImplementedError

    def read_message(self, item: Record, origin: Origin, occasion: object) -> None:
        raise NotImplementedError

    def time_of(self, item: Record) -> float | None:
        return self.recorder.own_time(item)

    def recognises(self, record: Record) -> bool:
        parts = _unwrapped(record)
        return self.is_message(record) or any(
            map(self.is_message, _items(parts, (*self.history_keys, *self.output_keys)))
        )

    def read(self, record: Record) -> None:
        recorder = self.recorder
        if self.is_message(record):
            origin = recorder.origin(record)
            origin.time = (time := self.time_of(record)) or origin.time
            self.read_message(record, origin, time)
            return
        parts = _unwrapped(record)
        history, output = _items(parts, self.history_keys), _items(parts, self.output_keys)
        origin = recorder.origin(parts)
        origin.time = recorder.own_time(parts) or next(filter(None, map(self.time_of, history)), origin.time)
        occasion = first_text(parts, "id") + str(recorder.own_time(parts) or "")
        if not parts.get("previous_response_id") and (history or "input" in parts):
            recorder.user_said(
                origin, parts["input"] if isinstance(parts.get("input"), str) else "", starts_conversation=True
            )
        elif isinstance(parts.get("input"), str):
            recorder.user_said(origin, parts["input"])
        fresh = len(history) if output else len(history) - 1
        for place, item in enumerate([*history, *output]):
            own, time = recorder.origin(item, origin), self.time_of(item)
            own.time = time or own.time
            self.read_message(item, own, time or (occasion if place >= fresh else None))


def _unwrapped(record: Record) -> Record:
    merged = dict(record)
    for name in WRAPPERS:
        if isinstance(record.get(name), dict):
            merged |= {key: value for key, value in _unwrapped(record[name]).items() if value}
    return merged


def _items(record: Record, names: tuple[str, ...]) -> list[Record]:
    items = [
        item for name in names if isinstance(record.get(name), list) for item in record[name] if isinstance(item, dict)
    ]
    return [item["message"] if isinstance(item.get("message"), dict) else item for item in items]
