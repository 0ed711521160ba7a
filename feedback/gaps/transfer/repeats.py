"""Knows the rows that were imported before, also after a spreadsheet has rewritten their times and numbers.

Saving in Excel drops a time's seconds and a number's leading zeros, and shows a long number as 1.23457E+12. So a row is
known by its id where that is whole, and otherwise by its text, with as much of its id and time as is left.

The same file may also come with more columns or fewer, so a row is compared only in what both imports have. Each
earlier report stands for one row, and a row that is just like it has the first right to it.
"""

import hashlib
import json
import re
import sqlite3
from collections.abc import Collection
from typing import Any, NamedTuple
from uuid import UUID

from feedback.gaps.models import Report
from kebivo.core.models import Project

TEXTS = ("correction", "source_reference", "previous_answer", "context", "agent_id")
NUMBERS = ("source_event_id", "conversation_id", "user_reference")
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
    """None where it has been shortened, or isn't compared."""
    second: float | None
    """Of its minute. None where that may have been dropped."""


class Repeats:
    """What it has met is in a temporary file, so that a file of any length takes the same memory."""

    def __init__(self, project: Project, *, fields: Collection[str]) -> None:
        """`fields` are those that the file has a column for."""
        self.fields = fields
        self.default_words = {word for tag in project.default_tags for word in _words(tag)}
        self.shapes: set[frozenset[str]] = set()
        """The sets of those fields that earlier reports have filled in."""
        self.store = sqlite3.connect("")
        self.store.executescript(
            """
            CREATE TABLE ids (id TEXT PRIMARY KEY) WITHOUT ROWID;
            CREATE TABLE earlier (report BLOB, rough TEXT, id TEXT, second REAL);
            CREATE INDEX by_rough ON earlier (rough);
            CREATE TABLE contents (digest TEXT PRIMARY KEY, times INTEGER) WITHOUT ROWID;
            CREATE TABLE put_off (place INTEGER PRIMARY KEY, import_key TEXT);
            """
        )
        ids = project.reports.exclude(source_event_id="").values_list("source_event_id", flat=True)
        for each in ids.iterator():
            self.add_id(each)
        for report in project.reports.exclude(import_key="").defer("metadata").order_by("id").iterator():
            details = self._details(report)
            self.shapes.add(frozenset(details))
            likeness = _likeness(report, details, is_dated=_had_a_date(report))
            self.store.execute("INSERT INTO earlier VALUES (?, ?, ?, ?)", [report.pk.bytes, *likeness])

    def close(self) -> None:
        self.store.close()

    def take_equal(self, report: Report, *, is_dated: bool) -> UUID | None:
        """The earlier report that is just like this row. It is used up, so a question really asked again counts."""
        return self._take(self._find(_likeness(report, self._details(report), is_dated=is_dated)))

    def has_barer(self, report: Report, *, is_dated: bool) -> bool:
        return self._find_barer(report, is_dated=is_dated, needs_its_id=False) is not None

    def take_barer(self, report: Report, *, is_dated: bool, needs_its_id: bool = False) -> UUID | None:
        """The earlier report that is like this row, but for some fields that it has blank."""
        return self._take(self._find_barer(report, is_dated=is_dated, needs_its_id=needs_its_id))

    def _find_barer(self, report: Report, *, is_dated: bool, needs_its_id: bool) -> int | None:
        details = self._details(report)
        for shape in sorted(self.shapes, key=lambda each: (-len(each), sorted(each))):
            if shape < details.keys() and ("source_event_id" in shape or not needs_its_id):
                likeness = _likeness(report, {name: details[name] for name in shape}, is_dated=is_dated)
                if found := self._find(likeness):
                    return found
        return None

    def _find(self, likeness: _Likeness) -> int | None:
        match = "rough = ? AND coalesce(id = ?, 1) AND coalesce(second = ?, 1)"
        found = self.store.execute(f"SELECT rowid FROM earlier WHERE {match} LIMIT 1", likeness).fetchone()
        return found[0] if found else None

    def _take(self, rowid: int | None) -> UUID | None:
        if rowid is None:
            return None
        [pk] = self.store.execute("SELECT report FROM earlier WHERE rowid = ?", [rowid]).fetchone()
        self.store.execute("DELETE FROM earlier WHERE rowid = ?", [rowid])
        return UUID(bytes=pk)

    def put_off(self, place: int, import_key: str) -> None:
        self.store.execute("INSERT INTO put_off VALUES (?, ?)", [place, import_key])

    def has_put_off(self) -> bool:
        return self.store.execute("SELECT 1 FROM put_off LIMIT 1").fetchone() is not None

    def key_if_put_off(self, place: int) -> str:
        found = self.store.execute("SELECT import_key FROM put_off WHERE place = ?", [place]).fetchone()
        return found[0] if found else ""

    def place_among_equals(self, content: str) -> int:
        count = "INSERT INTO contents VALUES (?, 1) ON CONFLICT (digest) DO UPDATE SET times = times + 1"
        self.store.execute(count, [content])
        return int(self.store.execute("SELECT times FROM contents WHERE digest = ?", [content]).fetchone()[0])

    def add_id(self, value: str) -> bool:
        """False if it was there. `1001.0` is `1001`, as pandas writes a column of ids that has a blank."""
        if not value or is_shortened(value):
            return True
        return (
            self.store.execute("INSERT OR IGNORE INTO ids VALUES (?)", [re.sub(r"^(\d+)\.0$", r"\1", value)]).rowcount
            > 0
        )

    def _details(self, report: Report) -> dict[str, Any]:
        """Those of the file's fields that the report has filled in, as a spreadsheet would leave them."""
        details: dict[str, Any] = {name: getattr(report, name) for name in TEXTS}
        details |= {name: _rough(getattr(report, name)) for name in NUMBERS}
        # By their words, which are the same with --tags-by-spaces and without.
        details["tags"] = sorted({word for tag in report.tags for word in _words(tag)} - self.default_words)
        return {name: value for name, value in details.items() if value and name in self.fields}


def _words(tag: str) -> list[str]:
    return re.split(r"[\s-]+", tag)


def _likeness(report: Report, details: dict[str, Any], *, is_dated: bool) -> _Likeness:
    moment, own_id = report.created_at, report.source_event_id
    minute = moment.timestamp() // 60 if is_dated else None
    rough = digest([report.event_type, report.question, minute, details])[:24]
    has_whole_id = "source_event_id" in details and not is_shortened(own_id)
    second = moment.second if is_dated and moment.second else None
    return _Likeness(rough, _plain(own_id) if has_whole_id else None, second)


def _had_a_date(report: Report) -> bool:
    """A row with no date is dated as it is read, which is the time in milliseconds that its id starts with."""
    made_at = (report.pk.int >> 80) / 1000
    return abs(report.created_at.timestamp() - made_at) > 1
