"""Turns a file's rows into past reports. Good rows go in, and each bad one is named."""

import io
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, BinaryIO, NamedTuple
from uuid import UUID

from rest_framework.serializers import ValidationError

from feedback.gaps.closest_notes import notes_to_route_by
from feedback.gaps.grouping.question_model import question_model
from feedback.gaps.grouping.renewing import renew_if_few
from feedback.gaps.grouping.reports import BATCH_SIZE, group_imported
from feedback.gaps.intake import new_report
from feedback.gaps.models import Report
from feedback.gaps.serializers import ReportSerializer
from feedback.gaps.transfer.cells import BadRow, Fault, Problem, moment_of, typed
from feedback.gaps.transfer.code_pages import other_code_page
from feedback.gaps.transfer.columns import COLUMNS, Layout, chosen_columns, survey
from feedback.gaps.transfer.filling_in import fill_in
from feedback.gaps.transfer.repeats import Repeats, digest, is_shortened
from feedback.gaps.transfer.rows import Row, read_rows
from feedback.topics.gathering import gather_topics
from kebivo.api.errors import field_errors
from kebivo.core.blanking import REMOVED
from kebivo.core.llm.embeddings import NoModel, load_model, question_problem
from kebivo.core.models import Project
from knowledge.search.readiness import read_now

if TYPE_CHECKING:
    from kebivo.nlp.embeddings import Model

MOST_RENEWED = 10_000
"""Of another model's vectors, before an import. More would hold it up for longer than a few minutes."""
MOST_PROBLEMS = 1_000
NOTES_UNREAD = "The notes of {} haven't all been read yet. What no rule matches is with the fallback until they are."


@dataclass
class Imported:
    added: int = 0
    known: int = 0
    left_out: int = 0
    filled_in: Counter[str] = field(default_factory=Counter)
    """For each field, how many of the known reports gained it."""
    skipped_columns: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    """Of the first MOST_PROBLEMS rows that were left out."""
    remarks: list[str] = field(default_factory=list)
    """What was worked out from the file, and might be wrong."""
    model_problem: str = ""


class Options(NamedTuple):
    day_first: bool | None
    encoding: str
    columns: Mapping[str, str]
    tags_by_spaces: bool


def import_reports(
    project: Project,
    data: bytes | BinaryIO,
    *,
    day_first: bool | None = None,
    progress: Callable[[int, int], None],
    encoding: str = "",
    columns: Mapping[str, str] | None = None,
    tags_by_spaces: bool = False,
    upload: UUID | None = None,
) -> Imported:
    """A file that can't be read as a whole stores nothing. `progress` gets a total of 0 while rows are counted."""
    result, options = Imported(), Options(day_first, encoding, columns or {}, tags_by_spaces)
    with _reading(project, data, options, result, progress) as (rows, maker):
        maker.upload = upload
        _store(rows, maker, result, progress)
    return result


def preview_reports(project: Project, data: bytes, options: Options, *, see: Callable[[Report], None]) -> Imported:
    """What an import would come to. It stores nothing, and `see` gets each report, new or not."""
    result = Imported()
    with _reading(project, data, options, result, lambda done, total: None) as (rows, maker):
        settled = _settled(rows, maker, result)
        while batch := list(islice(settled, BATCH_SIZE)):
            keys = [report.import_key for report, _ in batch if report]
            stored = set(project.reports.exclude(import_key="").filter(import_key__in=keys).values_list("import_key"))
            for report, earlier in batch:
                if report:
                    result.added += not earlier and (report.import_key,) not in stored
                    see(report)
        result.known = maker.layout.total - result.added - result.left_out
    return result


@contextmanager
def _reading(
    project: Project, data: bytes | BinaryIO, options: Options, result: Imported, progress: Callable[[int, int], None]
) -> Iterator[tuple[Callable[[], Iterator[Row]], "_ReportMaker"]]:
    day_first, encoding, columns, tags_by_spaces = options
    file, chosen = io.BytesIO(data) if isinstance(data, bytes) else data, chosen_columns(columns)
    if not encoding and (encoding := other_code_page(file)):
        result.remarks.append(f"The file was read as {encoding}.")
    rows = partial(read_rows, file, known=COLUMNS, encoding=encoding, question=chosen.get("question") or "question")
    layout = survey(rows(), chosen, progress=lambda counted: progress(counted, 0))
    result.skipped_columns = layout.skipped
    if "created_at" not in chosen and layout.sources.get("created_at", "created_at") != "created_at":
        result.remarks.append(f"The dates were taken from the column {layout.sources['created_at']!r}.")
    with closing(Repeats(project, fields=layout.sources)) as repeats:
        maker = _ReportMaker(
            project, layout, repeats, layout.day_first if day_first is None else day_first, tags_by_spaces
        )
        yield rows, maker
    if maker.has_kept_origin:
        result.skipped_columns = [column for column in layout.skipped if column != "origin"]


class _Made(NamedTuple):
    report: Report
    is_dated: bool


def _store(
    rows: Callable[[], Iterator[Row]], maker: "_ReportMaker", result: Imported, progress: Callable[[int, int], None]
) -> None:
    notes = notes_to_route_by(maker.project)
    try:
        model = load_model() if notes or maker.project.grouping == Project.Grouping.SIMILAR else None
    except NoModel as error:
        model, result.model_problem = None, str(error)
    if model and maker.project.grouping == Project.Grouping.SIMILAR:
        result.remarks += _ready_to_group(maker.project, model)
    if notes and not read_now(notes, model):
        result.remarks.append(NOTES_UNREAD.format(notes))
    settled, done = _settled(rows, maker, result), 0
    while batch := list(islice(settled, BATCH_SIZE)):
        if reports := [report for report, earlier in batch if report and not earlier]:
            result.added += group_imported(maker.project, reports, model)
        if repeated := {earlier: report for report, earlier in batch if report and earlier}:
            result.filled_in += fill_in(maker.project, repeated)
        done += len(batch)
        result.known = done - result.added - result.left_out
        progress(done, maker.layout.total)
    if model and maker.project.grouping == Project.Grouping.SIMILAR and (comparing := question_model(model)):
        gather_topics(maker.project, comparing)


def _ready_to_group(project: Project, sentence_model: "Model") -> list[str]:
    """Waits for the question model as a worker wouldn't. Returns what the person should know."""
    model = question_model(sentence_model, patience=600)
    if model and not renew_if_few(project, model, most=MOST_RENEWED):
        return ["Earlier questions wait for a new model. These were grouped by wording; a worker catches up later."]
    if not (problem := question_problem()):
        return []
    return [f"{problem} Questions were grouped by {'a smaller model' if model else 'wording'}."]


def _settled(
    rows: Callable[[], Iterator[Row]], maker: "_ReportMaker", result: Imported
) -> Iterator[tuple[Report | None, UUID | None]]:
    """For each row, its report and the earlier one that it repeats. A bad row, or one with a used id, has neither.

    A row that says more than an earlier report waits for a second reading, since a later row may be just like that one.
    """
    repeats = maker.repeats
    for place, row in enumerate(rows()):
        if _is_from_own_export(row, maker.project):
            yield None, None
            continue
        try:
            report, is_dated = maker.make(row)
        except BadRow as error:
            result.left_out += 1
            if result.left_out <= MOST_PROBLEMS:
                result.problems.append(Problem(row.line, error.faults))
            yield None, None
            continue
        is_new_id = repeats.add_id(report.source_event_id)
        if earlier := repeats.take_equal(report, is_dated=is_dated):
            yield report, earlier
        elif not is_new_id:
            earlier = repeats.take_barer(report, is_dated=is_dated, needs_its_id=True)
            yield report if earlier else None, earlier
        elif repeats.has_barer(report, is_dated=is_dated):
            repeats.put_off(place, report.import_key)
        else:
            yield report, None
    for place, row in enumerate(rows() if repeats.has_put_off() else ()):
        if import_key := repeats.key_if_put_off(place):
            report, is_dated = maker.make(row, import_key=import_key)
            yield report, repeats.take_barer(report, is_dated=is_dated)


def _is_from_own_export(row: Row, project: Project) -> bool:
    try:
        return "origin" in row.values and project.reports.filter(pk=UUID(str(row.values.get("id")))).exists()
    except ValueError:
        return False


@dataclass
class _ReportMaker:
    project: Project
    layout: Layout
    repeats: Repeats
    day_first: bool | None
    tags_by_spaces: bool
    serializer: ReportSerializer = field(default_factory=ReportSerializer)
    has_kept_origin: bool = False
    upload: UUID | None = None

    def make(self, row: Row, *, import_key: str = "") -> _Made:
        """A row that is read for the second time keeps its key."""
        if row.problem:
            raise BadRow(Fault("", row.problem))
        cells = self.layout.fields_of(row)
        try:
            fields = self.serializer.run_validation(typed(cells, tags_by_spaces=self.tags_by_spaces))
        except ValidationError as error:
            raise BadRow(*(Fault(each["field"], each["message"]) for each in field_errors(error.detail))) from error
        if fields["question"] == REMOVED:
            raise BadRow(Fault("question", "its text was removed, by retention or an erasure"))
        report = new_report(self.project, fields=fields, source=Report.Source.IMPORT)
        report.upload = self.upload
        # In Kebivo's own export. Without it, a question from a conversation would pass for one that may go to chat.
        if (origin := row.values.get("origin")) in Report.Origin.values:
            report.origin, self.has_kept_origin = str(origin), True
        created_at = moment_of(cells.get("created_at"), self.day_first)
        report.created_at = created_at or report.created_at
        # The key is unique in the database, so it also holds for two imports at once, and for erased text.
        if import_key:
            report.import_key = import_key
        elif report.source_event_id and not is_shortened(report.source_event_id):
            report.import_key = digest(report.source_event_id)
        else:  # numbered among its equals, so that a question asked twice counts twice
            content = digest([fields, created_at])
            report.import_key = digest([content, self.repeats.place_among_equals(content)])
        return _Made(report, is_dated=bool(created_at))
