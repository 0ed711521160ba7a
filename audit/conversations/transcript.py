"""From a log's records to its turns, whatever its format."""

from collections.abc import Iterable, Iterator
from typing import Any

from audit.conversations.formats import FORMATS
from audit.conversations.log_files import UNREADABLE
from audit.conversations.recorder import Recorder
from audit.conversations.turns import Turn
from kebivo.lib.text import count

MALFORMED = (KeyError, IndexError, TypeError, ValueError, AttributeError, RecursionError)
MOST_UNREAD_IN_A_ROW = 200_000


class Transcript:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.formats = [kind(recorder) for kind in FORMATS]
        self.read_count = self.unread_count = self.first_unread = self.unread_in_a_row = 0
        self.has_bad_json = False

    def turns(self, records: Iterable[tuple[int, Any]]) -> Iterator[Turn]:
        recorder = self.recorder
        for recorder.line, record in records:
            self._read(record)
            yield from recorder.turns
            recorder.turns.clear()
            if self.unread_in_a_row >= MOST_UNREAD_IN_A_ROW:
                recorder.remark = f"Kebivo gave up at line {recorder.line:,}, and didn't read the rest."
                break
        for each in self.formats:
            each.finish()
        yield from recorder.turns

    def _read(self, record: Any) -> None:
        try:
            if isinstance(record, dict) and isinstance(record.get("events"), list):
                record = record["events"]
            if isinstance(record, list):
                # A list is one conversation, unless its items are whole records themselves.
                has_records = any(
                    isinstance(item, dict) and (self.formats[0].recognises(item) or "messages" in item)
                    for item in record
                )
                if not has_records and self._offer({"messages": record}):
                    return
                for item in record:
                    self._read(item)
                return
            if isinstance(record, dict) and self._offer(record):
                return
        except MALFORMED:
            pass
        self.has_bad_json |= record is UNREADABLE
        self.unread_count += 1
        self.unread_in_a_row += 1
        self.first_unread = self.first_unread or self.recorder.line

    def _offer(self, record: dict[str, Any]) -> bool:
        for each in self.formats:
            if each.recognises(record):
                each.read(record)
                self.read_count += 1
                self.unread_in_a_row = 0
                return True
        return False

    @property
    def problem(self) -> str:
        return f"{self._unread()} {self.recorder.remark}".strip()

    def _unread(self) -> str:
        if self.unread_count and not self.read_count:
            cause = "It isn't valid JSON. " if self.has_bad_json else ""
            return f"{cause}It is in no format that Kebivo reads: {', '.join(kind.title for kind in FORMATS)}."
        if self.unread_count:
            return f"{count(self.unread_count, 'line')} could not be read, the first being line {self.first_unread:,}."
        return ""
