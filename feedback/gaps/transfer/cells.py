"""Reads a row's cells as a report's values, and says what is wrong with a row that can't be read."""

import json
import re
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from django.utils import timezone

from feedback.gaps.models import EventType
from feedback.gaps.serializers import REPORT_FIELDS
from feedback.gaps.transfer.rows import column_name
from kebivo.lib.dates import AmbiguousDate, NotADate, parse_moment
from kebivo.lib.errors import Refusal

SPREADSHEET_DAY_ZERO = datetime(1899, 12, 30, tzinfo=UTC)


class Fault(NamedTuple):
    field: str
    """Empty for one of the whole row."""
    cause: str
    needs_date_order: bool = False

    def __str__(self) -> str:
        advice = "; add --dates day-first or --dates month-first" if self.needs_date_order else ""
        return f"{self.field}: {self.cause}{advice}" if self.field else self.cause


class BadRow(Refusal):
    def __init__(self, *faults: Fault) -> None:
        super().__init__("; ".join(map(str, faults)))
        self.faults = faults


class Problem(NamedTuple):
    """Why a row was left out. As text, it is worded for the command."""

    line: int
    faults: tuple[Fault, ...]

    def __str__(self) -> str:
        return f"line {self.line}: {'; '.join(map(str, self.faults))}"


def typed(cells: dict[str, Any], *, tags_by_spaces: bool) -> dict[str, Any]:
    """A spreadsheet has only text, and other tools' exports have numbers for ids."""
    values = {name: cell_as_text(cell) for name, cell in cells.items() if name in REPORT_FIELDS}
    values["event_type"] = column_name(str(values.get("event_type") or "")) or EventType.GAP.value
    if isinstance(tags := values.get("tags"), str):
        values["tags"] = [tag.strip("[]\"' ") for tag in re.split(r"[,;|\s]" if tags_by_spaces else r"[,;|\n]", tags)]
    if isinstance(metadata := values.get("metadata"), str) and metadata.strip():
        try:
            values["metadata"] = json.loads(metadata)
        except (ValueError, RecursionError) as error:
            raise BadRow(Fault("metadata", "Expected a JSON object.")) from error
    return values


def cell_as_text(cell: Any) -> Any:
    if type(cell) is int or (type(cell) is float and cell.is_integer()):
        return str(int(cell))
    return cell


def moment_of(cell: Any, day_first: bool | None) -> datetime | None:
    text = "" if cell is None else str(cell).strip()
    if not text:
        return None
    try:
        moment = _numbered_moment(text) or parse_moment(text, day_first=day_first)
        moment = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except AmbiguousDate as error:
        raise BadRow(Fault("created_at", f"{text} has two readings", needs_date_order=True)) from error
    except (NotADate, OverflowError) as error:
        raise BadRow(Fault("created_at", "it is not a date; write it like 2026-03-04 or 2026-03-04 09:30")) from error
    if moment > timezone.now() + timedelta(days=1):
        raise BadRow(Fault("created_at", "it lies in the future"))
    return moment


def _numbered_moment(text: str) -> datetime | None:
    if re.fullmatch(r"[0-9]{10}(?:[0-9]{3}|\.[0-9]+)?", text):  # Unix time, in seconds or milliseconds
        return datetime.fromtimestamp(float(text) / 1000 if float(text) > 1e11 else float(text), UTC)
    if re.fullmatch(r"[3-7][0-9]{4}(?:[.,][0-9]+)?", text):  # a spreadsheet's days, from 1982 on
        return SPREADSHEET_DAY_ZERO + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
    return None
