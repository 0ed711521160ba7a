"""Turns a file's rows into past reports. Good rows go in, and each bad one is named."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from django.utils import timezone
from rest_framework.serializers import ValidationError

from feedback.gaps.grouping.reports import BATCH_SIZE, group_imported
from feedback.gaps.intake import new_report
from feedback.gaps.models import EventType, Report
from feedback.gaps.serializers import REPORT_FIELDS, ReportSerializer
from feedback.gaps.transfer.rows import Row, column_name, read_rows
from kebivo.api.errors import field_errors
from kebivo.core.llm.embeddings import NoModel, load_model
from kebivo.core.models import Project
from kebivo.lib.dates import AmbiguousDate, NotADate, parse_moment, reveals_day_first
from kebivo.lib.errors import Refusal

COLUMNS = (*REPORT_FIELDS, "created_at")


@dataclass
class Imported:
    added: int = 0
    known: int = 0
    skipped_columns: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    model_problem: str = ""


def import_reports(
    project: Project, data: bytes, *, day_first: bool | None = None, progress: Callable[[int, int], None]
) -> Imported:
    rows = read_rows(data, known=COLUMNS)
    columns = dict.fromkeys(name for row in rows for name in row.values)
    result = Imported(skipped_columns=[name for name in columns if name not in COLUMNS])
    maker = _ReportMaker(project, _column_order(rows) if day_first is None else day_first)
    try:
        model = load_model() if project.grouping == Project.Grouping.SIMILAR else None
    except NoModel as error:
        model, result.model_problem = None, str(error)
    for start in range(0, len(rows), BATCH_SIZE):
        reports = []
        for row in rows[start : start + BATCH_SIZE]:
            try:
                reports.append(maker.make(row))
            except Refusal as error:
                result.problems.append(f"line {row.line}: {error}")
        added = group_imported(project, maker.unseen(reports), model)
        result.added += added
        result.known += len(reports) - added
        progress(min(start + BATCH_SIZE, len(rows)), len(rows))
    return result


def _column_order(rows: list[Row]) -> bool | None:
    orders = {reveals_day_first(str(row.values.get("created_at", ""))) for row in rows} - {None}
    return orders.pop() if len(orders) == 1 else None


class _ReportMaker:
    def __init__(self, project: Project, day_first: bool | None) -> None:
        self.project, self.day_first = project, day_first
        self.serializer = ReportSerializer()
        self.identical: Counter[str] = Counter()
        live = project.reports.exclude(source_event_id="").filter(import_key="")
        self.seen = {_digest(each) for each in live.values_list("source_event_id", flat=True).iterator()}

    def make(self, row: Row) -> Report:
        if row.problem:
            raise Refusal(row.problem)
        try:
            fields = self.serializer.run_validation(_typed(row.values))
        except ValidationError as error:
            raise Refusal("; ".join(f"{e['field']}: {e['message']}" for e in field_errors(error.detail))) from error
        report = new_report(self.project, fields=fields, source=Report.Source.IMPORT)
        created_at = _moment(row.values.get("created_at"), self.day_first)
        report.created_at = created_at or report.created_at
        # Rows with no id are numbered among their equals, so a question asked twice counts twice, on one import only.
        content = _digest([fields, created_at])
        self.identical[content] += 1
        report.import_key = _digest(report.source_event_id or [content, self.identical[content]])
        return report

    def unseen(self, reports: list[Report]) -> list[Report]:
        """Without those whose id arrived live, or earlier in this file."""
        fresh = {report.import_key: report for report in reversed(reports) if report.import_key not in self.seen}
        self.seen.update(fresh)
        return [report for report in reports if fresh.get(report.import_key) is report]


def _typed(cells: dict[str, Any]) -> dict[str, Any]:
    """A spreadsheet has only text, and other tools' exports have numbers for ids."""
    values = {name: str(cell) if type(cell) is int else cell for name, cell in cells.items() if name in REPORT_FIELDS}
    values["event_type"] = column_name(str(values.get("event_type") or "")) or EventType.GAP.value
    if isinstance(tags := values.get("tags"), str):
        values["tags"] = [tag.strip("[]\"' ") for tag in re.split(r"[,;|\n]", tags)]
    if isinstance(metadata := values.get("metadata"), str) and metadata.strip():
        try:
            values["metadata"] = json.loads(metadata)
        except (ValueError, RecursionError) as error:
            raise Refusal("metadata: Expected a JSON object.") from error
    return values


def _moment(cell: Any, day_first: bool | None) -> datetime | None:
    text = "" if cell is None else str(cell).strip()
    if not text:
        return None
    try:
        if re.fullmatch(r"[0-9]{10}(?:[0-9]{3}|\.[0-9]+)?", text):  # Unix time, in seconds or milliseconds
            seconds = float(text) / 1000 if float(text) > 1e11 else float(text)
            moment = datetime.fromtimestamp(seconds, UTC)
        else:
            moment = parse_moment(text, day_first=day_first)
        moment = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except AmbiguousDate as error:
        raise Refusal(f"created_at: {text} has two readings; add --dates day-first or --dates month-first") from error
    except (NotADate, OverflowError) as error:
        raise Refusal("created_at: it is not a date; write it like 2026-03-04 or 2026-03-04 09:30") from error
    if moment > timezone.now() + timedelta(days=1):
        raise Refusal("created_at: it lies in the future")
    return moment


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()
