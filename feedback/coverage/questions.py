"""Reads the questions of a file, in any form that `import_reports` takes. No other cell has to be valid."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import BinaryIO, NamedTuple

from rest_framework.exceptions import ValidationError

from feedback.gaps.serializers import ReportSerializer
from feedback.gaps.transfer.cells import cell_as_text
from feedback.gaps.transfer.code_pages import other_code_page
from feedback.gaps.transfer.columns import COLUMNS, chosen_columns, survey
from feedback.gaps.transfer.rows import Row, read_rows
from kebivo.lib.errors import Refusal


class Asked(NamedTuple):
    line: int
    question: str = ""
    user_reference: str = ""
    conversation_id: str = ""
    problem: str = ""
    """Why the row is left out."""


class QuestionFile:
    def __init__(self, file: BinaryIO, *, encoding: str = "", columns: Mapping[str, str] | None = None) -> None:
        """Raises Refusal for a file that can't be read as a whole."""
        chosen = chosen_columns(columns or {}) | {"created_at": ""}
        self.guessed_encoding = "" if encoding else other_code_page(file)
        column, encoding = chosen.get("question") or "question", encoding or self.guessed_encoding
        self._rows = partial(read_rows, file, known=COLUMNS, encoding=encoding, question=column)
        self._layout = survey(self._rows(), chosen, progress=lambda counted: None)
        self._field = ReportSerializer().fields["question"]
        self.total = self._layout.total
        if not self.total:
            raise Refusal("The file has no questions.")

    def __iter__(self) -> Iterator[Asked]:
        return map(self._asked, self._rows())

    def _asked(self, row: Row) -> Asked:
        if row.problem:
            return Asked(row.line, problem=row.problem)
        cells = {name: cell_as_text(cell) for name, cell in self._layout.fields_of(row).items()}
        try:
            question = self._field.run_validation(cells.get("question") or "")
        except ValidationError as error:
            return Asked(row.line, problem=f"question: {' '.join(map(str, error.detail))}")
        user, conversation = (_reference(cells.get(name)) for name in ("user_reference", "conversation_id"))
        return Asked(row.line, question, user, conversation)


def _reference(cell: object) -> str:
    return str(cell or "").replace("\0", "").strip()[:256].encode(errors="replace").decode()
