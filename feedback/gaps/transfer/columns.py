"""Reads a file once before anything is stored, to settle which column holds what and how its dates are written."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from feedback.gaps.serializers import REPORT_FIELDS
from feedback.gaps.transfer.rows import Row, column_name, no_such_column
from kebivo.lib.dates import AmbiguousDate, NotADate, parse_moment, reveals_day_first
from kebivo.lib.errors import Refusal

COLUMNS = (*REPORT_FIELDS, "created_at")
SAMPLED_ROWS = 200
MOST_COLUMNS = 1_000
_WHEN_ASKED = re.compile(r"(?:(?:date_?)?(?:creat(?:ed|ion)|asked|opened)_?)?(?:at|on|date|time|datetime|timestamp)?")


@dataclass(frozen=True)
class Layout:
    total: int
    sources: dict[str, str]
    """For each field that the file has, its column."""
    skipped: list[str]
    day_first: bool | None

    def fields_of(self, row: Row) -> dict[str, Any]:
        return {field: row.values[column] for field, column in self.sources.items() if column in row.values}


def chosen_columns(given: Mapping[str, str]) -> dict[str, str]:
    """From each field to its column, in plain spelling. An empty column leaves the field out."""
    chosen = {column_name(field): column_name(column) for field, column in given.items()}
    if unknown := [field for field in chosen if field not in COLUMNS]:
        raise Refusal(f"A report has no field {unknown[0]!r}. The fields are: {', '.join(COLUMNS)}.")
    return chosen


def survey(rows: Iterable[Row], chosen: Mapping[str, str], *, progress: Callable[[int], None]) -> Layout:
    total, present, dates = 0, dict[str, None](), _DateColumns(chosen.get("created_at", "created_at"))
    for total, row in enumerate(rows, 1):
        if len(present) < MOST_COLUMNS:
            present |= dict.fromkeys(row.values)
        dates.see(row, is_sampled=total <= SAMPLED_ROWS)
        if total % 10_000 == 0:
            progress(total)
    sources = {field: chosen.get(field, field) for field in COLUMNS}
    for field in ("question", *chosen):
        if present and sources[field] not in present and (sources[field] or field == "question"):
            raise no_such_column(field, sources[field], present)
    if "created_at" not in chosen and "created_at" not in present:
        sources["created_at"] = dates.when_asked(but_not=sources.values())
    sources = {field: column for field, column in sources.items() if column in present}
    skipped = [column for column in present if column not in sources.values()]
    return Layout(total, sources, skipped, dates.day_first(sources.get("created_at", "")))


class _DateColumns:
    def __init__(self, expected: str) -> None:
        self.expected = expected
        self.filled: Counter[str] = Counter()
        self.dated: Counter[str] = Counter()
        self.orders: dict[str, set[bool | None]] = defaultdict(set)

    def see(self, row: Row, *, is_sampled: bool) -> None:
        for column, cell in row.values.items():
            text = "" if cell is None else str(cell).strip()
            if text and is_sampled:
                self.filled[column] += 1
                self.dated[column] += is_date(text)
            if text and (column == self.expected or self.dated[column]) and not text[:4].isdigit():
                self.orders[column].add(reveals_day_first(text))

    def day_first(self, column: str) -> bool | None:
        orders = self.orders[column] - {None}
        return orders.pop() if len(orders) == 1 else None

    def when_asked(self, *, but_not: Iterable[str]) -> str:
        """Dating old questions today would make them all look new, so a column of dates is never passed over."""
        used = set(but_not)
        dated = [name for name, times in self.dated.items() if times * 2 > self.filled[name] and name not in used]
        named = [name for name in dated if _WHEN_ASKED.fullmatch(name)]
        if len(named) == 1:
            return named[0]
        if dated:
            raise Refusal(
                f"The file has dates in {', '.join(map(repr, dated))}. Say which is when the question was asked, like "
                f"--column created_at={dated[0]}, or add --column created_at= to date every row now."
            )
        return ""


def is_date(text: str) -> bool:
    """A bare number is more often an id."""
    if text.isdigit():
        return False
    try:
        parse_moment(text)
    except NotADate as error:
        return isinstance(error, AmbiguousDate)
    return True
