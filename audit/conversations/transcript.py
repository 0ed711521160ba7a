"""From a log's records to its turns, whatever its format."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any

from audit.conversations.csv_logs import Problem
from audit.conversations.formats import FORMATS
from audit.conversations.formats.base import Conversations, Format
from audit.conversations.formats.columns import TableRow
from audit.conversations.formats.langgraph import from_tuple
from audit.conversations.formats.rows import Rows
from audit.conversations.log_files import ENVELOPES, UNREADABLE
from audit.conversations.recorder import Recorder
from audit.conversations.turns import MALFORMED, AgentTurn, HumanTurn, Turn, UserTurn, spoken
from kebivo.lib.text import count

__all__ = ["MALFORMED", "Transcript"]

MOST_UNREAD_IN_A_ROW = 200_000


class Transcript:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.formats = [kind(recorder) for kind in FORMATS]
        self.titles: set[str] = set()
        """Of the formats that have read a record."""
        self.read_count = self.unread_count = self.first_unread = self.unread_in_a_row = 0
        self.has_bad_json = self.has_reply = False
        self._questions: set[tuple[str, str]] = set()
        self._file_problems: list[str] = []

    def turns(self, records: Iterable[tuple[int, Any]]) -> Iterator[Turn]:
        """Each conversation's come in the order in which they were spoken."""
        try:
            yield from self._turns(records)
        except sqlite3.Error as error:
            raise OSError(f"sorting it needs room in the folder for temporary files ({error})") from error

    def _turns(self, records: Iterable[tuple[int, Any]]) -> Iterator[Turn]:
        recorder, broken = self.recorder, None
        try:
            for recorder.line, record in records:
                self._read(record)
                yield from self._recorded()
                if self.unread_in_a_row >= MOST_UNREAD_IN_A_ROW:
                    recorder.remark = f"Kebivo gave up at line {recorder.line:,}, and didn't read the rest."
                    break
        except EOFError as error:  # a gzip that is still being written: what was held back from it counts too
            broken = error
        for each in self.formats:
            each.finish()
            yield from self._recorded()
            for _ in each.replay():
                yield from self._recorded()
        if broken:
            raise broken

    def _recorded(self) -> Iterator[Turn]:
        for turn in self.recorder.turns:
            if isinstance(turn, AgentTurn):
                if not (text := spoken(turn.text)).strip():
                    self.recorder.lacks_reply("The agent's messages hold only reasoning, or are redacted.")
                    continue
                turn.text = text
                self.has_reply |= bool(turn.keys)
            elif isinstance(turn, UserTurn) and len(self._questions) < 2:
                self._questions.add((turn.session, turn.text))
            elif isinstance(turn, HumanTurn):
                self.recorder.lacks_reply("Only people answer in it.")
            yield turn
        self.recorder.turns.clear()

    def _read(self, record: Any) -> None:
        if isinstance(record, Problem):
            self._file_problems.append(record.cause)
            return
        try:
            if isinstance(record, list):
                record = from_tuple(record) or record
            elif isinstance(record, dict) and isinstance(record.get("events"), list):
                record = record["events"]
            if isinstance(record, list):
                self._read_list(record)
                return
            if isinstance(record, dict) and (self._offer(record) or self._read_envelope(record)):
                return
        except MALFORMED:
            pass
        self.has_bad_json |= record is UNREADABLE
        self.unread_count += 1
        self.unread_in_a_row += 1
        self.first_unread = self.first_unread or self.recorder.line

    def _read_list(self, items: list[Any]) -> None:
        """A list is one conversation, unless its items are whole records themselves."""
        if not any(map(self._is_whole_record, items)) and self._offer({"messages": items}):
            return
        for item in items:
            self._read(item)

    def _is_whole_record(self, item: Any) -> bool:
        if not isinstance(item, dict):
            return False
        reader = self._reader(item)
        if isinstance(reader, Conversations):
            return not reader.is_message(item)
        return "messages" in item or not isinstance(reader, Rows | None)

    def _reader(self, record: dict[str, Any]) -> Format | None:
        is_row = isinstance(record, TableRow)
        for each in self.formats:
            if (each.reads_rows or not is_row) and each.recognises(record):
                return each
        return None

    def _offer(self, record: dict[str, Any]) -> bool:
        if not (reader := self._reader(record)):
            return False
        reader.read(record)
        self.titles.add(reader.title)
        self.read_count += 1
        self.unread_in_a_row = 0
        return True

    def _read_envelope(self, record: dict[str, Any]) -> bool:
        """A page of an API, or a format's own bookkeeping."""
        if any(each.passes_over(record) for each in self.formats):
            self.unread_in_a_row = 0
            return True
        lists = [record[name] for name in ENVELOPES if isinstance(record.get(name), list)]
        for items in lists:
            self._read_list(items)
        return bool(lists)

    @property
    def problem(self) -> str:
        causes = [*self._file_problems, self._unread(), self.recorder.remark]
        return " ".join(filter(None, causes)) or self._silence()

    def _unread(self) -> str:
        if self.unread_count and not self.read_count:
            cause = "It isn't valid JSON. " if self.has_bad_json else ""
            return f"{cause}It is in no format that Kebivo reads: {', '.join(kind.title for kind in FORMATS)}."
        if self.unread_count:
            return f"{count(self.unread_count, 'line')} could not be read, the first being line {self.first_unread:,}."
        return ""

    def _silence(self) -> str:
        """One question may still be waiting for its answer, and what is pushed comes in pieces."""
        recorder = self.recorder
        if self.has_reply or recorder.is_subagents or recorder.name == "posted":
            return ""
        why = recorder.why_no_reply
        if not why and len(self._questions) > 1:
            why = "It holds what users said, and no words of the agent's. Log the responses as well as the requests."
        return why and f"It has conversations, but no reply. {why}"
