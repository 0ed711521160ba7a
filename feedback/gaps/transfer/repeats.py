"""Knows the rows that were imported before, also after a spreadsheet has rewritten their times and numbers.

Saving in Excel drops a time's seconds and a number's leading zeros, and shows a long number as 1.23457E+12. So a row is
known by its id where that is whole, and otherwise by its text, with as much of its id and time as is left.
"""

import hashlib
import json
import re
import sqlite3
from typing import NamedTuple

from feedback.gaps.models import Report
from kebivo.core.models import Project

TEXTS = ("event_type", "question", "correction", "source_reference", "previous_answer", "context", "agent_id")
_WHOLE_NUMBER = re.compile(r"0*(\d{1,40}?)(?:[.,]0+)?")
_SHORTENED = re.compile(r"\d(?:[.,]\d{1,14})?E\+\d\d?", re.I)
SHORTENED_FROM = 12
"""Digits. Excel shows a shorter number in full."""


def is_shortened(value: str) -> bool:
    """Many ids share one such number, so it is no id any more."""
    return bool(_SHORTENED.fullmatch(value))


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def _plain(value: str) -> str:
    number = _WHOLE_NUMBER.fullmatch(value)
    return number[1] if number else value


def _rough(value: str) -> str:
    """What a spreadsheet would leave of it."""
    value = _plain(value)
    if is_shortened(value) or (value.isdecimal() and SHORTENED_FROM <= len(value) <= 40):
        return f"{float(value.replace(',', '.')):.5E}"
    return value


class _Likeness(NamedTuple):
    rough: str
    """A digest of all that survives a spreadsheet."""
    id: str | None
    """None where it has been shortened."""
    second: float | None
    """Of its minute. None where that may have been dropped."""


class Repeats:
    """What it has met is in a temporary file, so that a file of any length takes the same memory."""

    def __init__(self, project: Project) -> None:
        self.default_tags = set(project.default_tags)
        self.store = sqlite3.connect("")
        self.store.executescript(
            """
            CREATE TABLE ids (id TEXT PRIMARY KEY) WITHOUT ROWID;
            CREATE TABLE earlier (rough TEXT, id TEXT, second REAL);
            CREATE INDEX by_rough ON earlier (rough);
            CREATE TABLE contents (digest TEXT PRIMARY KEY, times INTEGER) WITHOUT ROWID;
            """
        )
        ids = project.reports.exclude(source_event_id="").values_list("source_event_id", flat=True)
        for each in ids.iterator():
            self._add_id(each)
        imported = project.reports.exclude(import_key="").defer("metadata").iterator()
        likenesses = (self._likeness(report, is_dated=_had_a_date(report)) for report in imported)
        self.store.executemany("INSERT INTO earlier VALUES (?, ?, ?)", likenesses)

    def close(self) -> None:
        self.store.close()

    def is_known(self, report: Report, *, is_dated: bool) -> bool:
        """Each earlier report stands for one row only, so a question that was really asked again still counts."""
        is_new_id = self._add_id(report.source_event_id)
        match = "rough = ? AND coalesce(id = ?, 1) AND coalesce(second = ?, 1)"
        take = f"DELETE FROM earlier WHERE rowid = (SELECT rowid FROM earlier WHERE {match} LIMIT 1)"
        is_like_earlier = self.store.execute(take, self._likeness(report, is_dated=is_dated)).rowcount > 0
        return is_like_earlier or not is_new_id

    def place_among_equals(self, content: str) -> int:
        count = "INSERT INTO contents VALUES (?, 1) ON CONFLICT (digest) DO UPDATE SET times = times + 1"
        self.store.execute(count, [content])
        return int(self.store.execute("SELECT times FROM contents WHERE digest = ?", [content]).fetchone()[0])

    def _add_id(self, value: str) -> bool:
        """False if it was there. `1001.0` is `1001`, as pandas writes a column of ids that has a blank."""
        if not value or is_shortened(value):
            return True
        return (
            self.store.execute("INSERT OR IGNORE INTO ids VALUES (?)", [re.sub(r"^(\d+)\.0$", r"\1", value)]).rowcount
            > 0
        )

    def _likeness(self, report: Report, *, is_dated: bool) -> _Likeness:
        moment, own_id = report.created_at, report.source_event_id
        numbers = [_rough(value) for value in (own_id, report.conversation_id, report.user_reference)]
        minute = moment.timestamp() // 60 if is_dated else None
        rough = [
            [getattr(report, name) for name in TEXTS],
            sorted(set(report.tags) - self.default_tags),
            numbers,
            minute,
        ]
        second = moment.second if is_dated and moment.second else None
        return _Likeness(digest(rough)[:24], None if is_shortened(own_id) else _plain(own_id), second)


def _had_a_date(report: Report) -> bool:
    """A row with no date is dated as it is read, which is the time in milliseconds that its id starts with."""
    made_at = (report.pk.int >> 80) / 1000
    return abs(report.created_at.timestamp() - made_at) > 1
