"""A file of questions, read as `import_reports` reads it."""

from collections.abc import Callable

from feedback.gaps.models import Report
from feedback.gaps.transfer.importing import Options, import_reports, preview_reports
from kebivo.core.models import Project
from kebivo.lib.errors import Refusal
from kebivo.site.imports.doubts import WEIGHED, doubts_about
from kebivo.site.imports.values import FIELDS, QUESTIONS, Choices, Preview
from kebivo.site.imports.wording import problem_in_words
from kebivo.site.models import Import

UNDATED = "No column says when they were asked, so all will count as asked today."


def _options(choices: Choices) -> Options:
    return Options(choices.day_first, choices.encoding, choices.columns, choices.tags_by_spaces)


def fill_preview(project: Project, data: bytes, choices: Choices, preview: Preview) -> None:
    shown = [name for name in FIELDS[QUESTIONS] if choices.columns[name]]
    preview.labels = [FIELDS[QUESTIONS][name].label for name in shown]
    questions: list[str] = []

    def see(report: Report) -> None:
        if len(questions) < WEIGHED:
            questions.append(report.question)
        cells = {"created_at": f"{report.created_at:%d %b %Y, %H:%M}", "tags": ", ".join(report.tags)}
        preview.show([cells.get(name) or str(getattr(report, name) or "") for name in shown])
        if choices.columns["created_at"]:
            preview.note_time(report.created_at.timestamp())

    result = preview_reports(project, data, _options(choices), see=see)
    preview.new, preview.known, preview.left_out = result.added, result.known, result.left_out
    preview.problems = [problem_in_words(each) for each in result.problems]
    if not result.added + result.known:
        raise Refusal("None of its rows can be read." if result.left_out else "It has no rows below its headings.")
    preview.remarks += doubts_about(questions)
    if not choices.columns["created_at"]:
        preview.remarks.append(UNDATED)


def store(
    upload: Import, data: bytes, choices: Choices, seen: Preview, progress: Callable[[int, int], None]
) -> list[str]:
    """Returns what the person should know."""
    result = import_reports(upload.project, data, progress=progress, upload=upload.pk, **_options(choices)._asdict())
    if result.model_problem:
        result.remarks.append("Questions were grouped by their wording. Grouping by meaning follows once it can.")
    return result.remarks
