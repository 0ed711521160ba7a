"""Cells that a spreadsheet shows as text and never runs."""

import re

# Leading apostrophes count too, so that adding one can always be undone.
_RISKY = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")


def as_text_cell(text: str) -> str:
    return f"'{text}" if _RISKY.match(text) else text


def from_text_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _RISKY.match(cell) else cell
