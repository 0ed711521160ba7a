"""An upload's verdicts as one person may see them today, on the page and as CSV."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from feedback.coverage.models import Upload, UploadedQuestion
from feedback.coverage.wording import LABELS
from kebivo.core.models import User
from kebivo.lib.csv_files import csv_line
from knowledge.metadata import is_written_as_markdown
from knowledge.models import Note

TIERS = {"local": "Local models", "judge": "The judge"}
NOTES_IN_CSV = 3


class Shown(NamedTuple):
    """Of another team's note only the team is named, and of one that has gone, nothing."""

    name: str
    note: Note | None = None
    line: int | None = None
    quote: str = ""


def with_notes(
    upload: Upload, rows: Iterable[UploadedQuestion], user: User
) -> list[tuple[UploadedQuestion, list[Shown]]]:
    base, rows, own = upload.knowledge_base, list(rows), user.team_ids()
    paths = {each["path"] for row in rows for each in row.notes}
    notes = {
        note.path: note
        for note in base.notes.filter(path__in=paths)
        .select_related("team")
        .only("path", "team__name", "knowledge_base")
    }

    def shown(path: str, line: int, quote: str) -> Shown:
        if (note := notes.get(path)) is None:
            return Shown("A note that has since been moved or deleted")
        if not (user.is_superuser or note.team_id in own):
            return Shown(f"A note of the team “{note.team}”" if note.team else "A note of no team")
        has_lines = is_written_as_markdown(path, holds_pages=base.holds_pages)
        return Shown(path, note, line if has_lines else None, quote)

    return [(row, list(dict.fromkeys(shown(**each) for each in row.notes))) for row in rows]


def csv_lines(upload: Upload, user: User) -> Iterator[str]:
    of_notes = [f"{heading} {n}" for n in range(1, NOTES_IN_CSV + 1) for heading in ("Note", "Line", "Quote")]
    # The mark tells Excel that the file is UTF-8.
    yield "\ufeff" + csv_line(["Line in the file", "Question", "Verdict", "Checked by", "Why unsure", *of_notes])
    for row, notes in with_notes(upload, upload.questions.order_by("pk"), user):
        cells = [cell for each in notes for cell in (each.name, str(each.line or ""), each.quote)]
        verdict = [LABELS.get(row.verdict, "Not checked yet"), TIERS.get(row.tier, ""), row.cause]
        yield csv_line([str(row.line), row.question, *verdict, *cells, *[""] * (len(of_notes) - len(cells))])
