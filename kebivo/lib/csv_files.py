"""Cells that a spreadsheet shows as text and never runs."""

import csv
import io
import re
from collections.abc import Iterable

# Leading apostrophes count too, so that adding one can always be undone.
_RISKY = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")


def as_text_cell(text: str) -> str:
    return f"'{text}" if _RISKY.match(text) else text


def from_text_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _RISKY.match(cell) else cell


def csv_line(cells: Iterable[str]) -> str:
    """All quoted, so that a spreadsheet that splits at semicolons can't start a cell inside a text."""
    csv.writer(line := io.StringIO(), quoting=csv.QUOTE_ALL).writerow(map(as_text_cell, cells))
    return line.getvalue()
