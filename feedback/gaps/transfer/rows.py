"""Reads the rows of a CSV or JSON Lines file, without judging their values."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from kebivo.lib.csv_files import from_text_cell
from kebivo.lib.encoding import NotText, decode
from kebivo.lib.errors import Refusal

DELIMITERS = ",;\t|"
HEADER_WITHIN = 50
csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class Row:
    line: int
    values: dict[str, Any] = field(default_factory=dict)
    problem: str = ""


def column_name(heading: str) -> str:
    name = re.sub(r"[\s_-]+", "_", heading.strip().strip("\ufeff\u200b").lower())
    return {"questions": "question", "tag": "tags"}.get(name, name)


def read_rows(data: bytes, *, known: Collection[str]) -> list[Row]:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise Refusal("The file is a workbook or an archive. Save the sheet as CSV, and import that.")
    try:
        text = decode(data)
    except NotText as error:
        raise Refusal(f"The file {error}.") from error
    if re.match(r"\s*```\w*\n", text):  # pasted from a chat, fence and all
        text = re.sub(r"(?m)^```\w*$", "", text)
    if re.match(r"\s*\[\s*[{\]]", text):
        return _json_list(text)
    return list(_json_lines(text) if re.match(r"\s*\{", text) else _csv_rows(text, known))


def _json_row(line: int, value: Any) -> Row:
    if not isinstance(value, dict):
        return Row(line, problem="it is not a JSON object")
    return Row(line, {column_name(key): inner for key, inner in value.items()})


def _json_lines(text: str) -> Iterator[Row]:
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                yield _json_row(number, json.loads(line.lstrip("\ufeff")))
        except (ValueError, RecursionError):
            yield Row(number, problem="it is not JSON; each report must be one object on one line")


def _json_list(text: str) -> list[Row]:
    try:
        json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Refusal(f"The file is not valid JSON: {error}") from error
    # It is read again an item at a time, to give each its line.
    decoder, rows = json.JSONDecoder(), []
    line, counted, at = 1, 0, text.index("[") + 1
    while (start := re.compile(r"[^\s,]").search(text, at)) and start[0] != "]":
        line += text.count("\n", counted, start.start())
        counted = start.start()
        value, at = decoder.raw_decode(text, start.start())
        rows.append(_json_row(line, value))
    return rows


class _Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]

    @property
    def width(self) -> int:
        return len(set(self.names) - {""})


def _possible_headers(text: str) -> Iterator[_Header]:
    for number, line in enumerate(islice(io.StringIO(text), HEADER_WITHIN), 1):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = [column_name(cell) for cell in cells]
            if "question" in names:
                yield _Header(number, delimiter, names)


def _find_header(text: str, known: Collection[str]) -> _Header:
    """The line near the top with the most known columns."""
    candidates = list(_possible_headers(text))
    if not candidates:
        raise Refusal(f"The file has no column called 'question' in its first {HEADER_WITHIN} lines.")
    first = candidates[0]
    # A title may be the one word "Questions"; then a wider line straight below it is the header.
    last_line = first.line + 3 if first.width == 1 else first.line
    near = [each for each in candidates if each.line <= last_line]
    header = max(near, key=lambda each: (len(set(each.names) & set(known)), each.width, -each.line))
    if repeated := [name for name in known if header.names.count(name) > 1]:
        raise Refusal(f"Line {header.line}: there are two columns called {repeated[0]!r}.")
    return header


def _csv_rows(text: str, known: Collection[str]) -> Iterator[Row]:
    header_line, delimiter, names = _find_header(text, known)
    lines = text.split("\n")[header_line:]
    done = 0
    while done < len(lines):
        number = header_line + done + 1
        # With one column nothing separates cells, so a question keeps its commas.
        cells, used = _record(lines, done, delimiter if len(names) > 1 else "\0")
        done += used
        if cells is None:
            yield Row(number, problem="a quotation mark is not closed, or is not doubled inside a quoted cell")
        elif any(cell.strip() for cell in cells[len(names) :]):
            yield Row(number, problem=f"it has more cells than the header; put quotes around text with {delimiter!r}")
        elif any(cell.strip() for cell in cells) and [column_name(cell) for cell in cells] != names:
            yield Row(number, {name: from_text_cell(cell) for name, cell in zip(names, cells, strict=False) if name})


def _record(lines: list[str], start: int, delimiter: str) -> tuple[list[str] | None, int]:
    """One record and the lines that it takes. A broken one takes one line, so that it swallows no other."""
    for stray in ("", " "):  # a space after the last closing quote is forgiven
        rest = (lines[index].rstrip(stray) + "\n" for index in range(start, min(len(lines), start + 2000)))
        reader = csv.reader(rest, delimiter=delimiter, strict=True, skipinitialspace=True)
        with suppress(csv.Error):
            return next(reader), reader.line_num
    return None, 1
