"""Streams the rows of a CSV or JSON file, without judging their values."""

import csv
import io
import json
import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, BinaryIO, NamedTuple, TextIO

from feedback.gaps.transfer.code_pages import SAVE_AS_UTF_8
from kebivo.lib.csv_files import from_text_cell
from kebivo.lib.encoding import open_text
from kebivo.lib.errors import Refusal

DELIMITERS = ",;\t|"
HEADER_WITHIN = 50
LONGEST_ROW = 16 * 1024 * 1024
MOST_LINES_IN_A_ROW = 2_000
CHUNK = 65_536
_FENCE = re.compile(r"```\w*\s*")
_COMMENT = re.compile(r"\s*(?:#|//)")
_BETWEEN_ITEMS = re.compile(r"[\s,]*")

csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class Row:
    line: int
    values: dict[str, Any] = field(default_factory=dict)
    problem: str = ""


def column_name(heading: str) -> str:
    name = re.sub(r"[\s_-]+", "_", heading.strip().strip("\ufeff\u200b").lower())
    return {"questions": "question", "tag": "tags"}.get(name, name)


def read_rows(
    data: bytes | BinaryIO, *, known: Collection[str], encoding: str = "", question: str = "question"
) -> Iterator[Row]:
    """`question` is the column by which a header is recognised. A file can be read again once this is exhausted."""
    file = io.BytesIO(data) if isinstance(data, bytes) else data
    file.seek(0)
    if file.read(4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        advice = "The file is a workbook or an archive. Save the sheet as CSV"
        raise Refusal(f"{advice}, and import that.", in_console=f"{advice}, and upload that.")
    text = open_text(file, encoding)
    try:
        yield from _rows(text, known, question)
    except UnicodeError as error:
        cause = f"The file is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}."
        raise Refusal(f"{cause} Name its encoding with --encoding.", in_console=f"{cause} {SAVE_AS_UTF_8}") from error
    finally:
        text.detach()


def _rows(text: TextIO, known: Collection[str], question: str) -> Iterator[Row]:
    head = text.read(CHUNK).lstrip("\ufeff").split("\n")
    text.seek(0)
    is_fenced = bool(_FENCE.fullmatch(next((line for line in head if line.strip()), "")))  # pasted from a chat
    start = "\n".join(line for line in head if not (_FENCE.fullmatch(line) or _COMMENT.match(line)))
    if re.match(r"\s*\[\s*[{\]]", start):
        return _json_list(text)
    lines = _lines(text, is_fenced=is_fenced)
    return _json_lines(lines) if re.match(r"\s*\{", start) else _csv_rows(lines, known, question)


def _lines(text: TextIO, *, is_fenced: bool) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: text.readline(LONGEST_ROW), ""), 1):
        if len(line) == LONGEST_ROW:
            raise Refusal(f"Line {number} of the file is over 16 MB.")
        if "\0" in line:
            raise Refusal("The file holds binary data, not text.")
        yield "" if is_fenced and _FENCE.fullmatch(line) else line.removesuffix("\n").lstrip("\ufeff")


def _json_row(line: int, value: Any) -> Row:
    if not isinstance(value, dict):
        return Row(line, problem="it is not a JSON object")
    return Row(line, {column_name(key): inner for key, inner in value.items()})


def _json_lines(lines: Iterable[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        try:
            if line.strip() and not _COMMENT.match(line):
                yield _json_row(number, json.loads(line))
        except (ValueError, RecursionError):
            yield Row(number, problem="it is not JSON; each report must be one object on one line")


def _json_list(text: TextIO) -> Iterator[Row]:
    """An item at a time, each with its line, which a streaming parser wouldn't give."""
    decoder, buffer = json.JSONDecoder(), text.read(CHUNK)
    at = re.search(r"\[\s*[{\]]", buffer).start() + 1  # type: ignore[union-attr]
    line = 1 + buffer.count("\n", 0, at)
    while True:
        start = _BETWEEN_ITEMS.match(buffer, at).end()  # type: ignore[union-attr]
        line += buffer.count("\n", at, start)
        if buffer.startswith("]", start):
            if _FENCE.sub("", buffer[start + 1 :] + text.read(CHUNK)).strip():
                raise Refusal(f"The file is not valid JSON: more follows the list that ends on line {line}.")
            return
        try:
            value, at = decoder.raw_decode(buffer, start)
        except (ValueError, RecursionError) as error:
            # The item may only be cut off by the buffer's end.
            buffer, at = buffer[start:], 0
            if len(buffer) > LONGEST_ROW or not (more := text.read(max(CHUNK, len(buffer)))):
                cause = getattr(error, "msg", "It is nested too deeply")
                raise Refusal(
                    f"The file is not valid JSON, in the item that starts on line {line}: {cause}."
                ) from error
            buffer += more
            continue
        yield _json_row(line, value)
        line += buffer.count("\n", start, at)


class _Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]

    @property
    def width(self) -> int:
        return len(set(self.names) - {""})


def _as_headers(lines: list[str]) -> Iterator[_Header]:
    """Each line, split at each delimiter."""
    for number, line in enumerate(lines, 1):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            yield _Header(number, delimiter, [column_name(cell) for cell in cells])


def _find_header(lines: list[str], known: Collection[str], question: str) -> _Header:
    """The line near the top with the most known columns."""
    candidates = [each for each in _as_headers(lines) if question in each.names]
    if not candidates:
        widest = max(_as_headers(lines[:5]), key=lambda each: each.width, default=None)
        raise no_such_column("question", question, widest.names if widest else [])
    first = candidates[0]
    # A title may be the one word "Questions"; then a wider line straight below it is the header.
    last_line = first.line + 3 if first.width == 1 else first.line
    near = [each for each in candidates if each.line <= last_line]
    header = max(near, key=lambda each: (len(set(each.names) & set(known)), each.width, -each.line))
    if repeated := [name for name in known if header.names.count(name) > 1]:
        raise Refusal(f"Line {header.line}: there are two columns called {repeated[0]!r}.")
    return header


def likely_headings(data: bytes, *, is_usual: Callable[[str], bool], encoding: str = "") -> list[str]:
    """For when nobody has said what the columns are called. Usual names mark a line as the header."""
    try:
        start = open_text(io.BytesIO(data), encoding).read(CHUNK).replace("\0", "")
    except UnicodeError:
        return []
    lines = [line for line in start.split("\n") if not (_FENCE.fullmatch(line) or _COMMENT.match(line))]
    if re.match(r"\s*(?:\[\s*)?\{", "\n".join(lines).lstrip("\ufeff")):
        rows = islice(read_rows(data, known=(), encoding=encoding), HEADER_WITHIN)
        return list(dict.fromkeys(name for row in rows for name in row.values if name))
    headers = [each for each in _as_headers(lines[:HEADER_WITHIN]) if each.width]
    return list(dict.fromkeys(filter(None, _likeliest(headers, is_usual).names))) if headers else []


def _likeliest(headers: list[_Header], is_usual: Callable[[str], bool]) -> _Header:
    named = [each for each in headers if any(map(is_usual, each.names))] or headers
    near = [each for each in named if each.line <= named[0].line + 5]
    best = max(near, key=lambda each: (sum(map(is_usual, each.names)), each.width, -each.line))
    # A cell such as "user" makes a row look like a header. Then the true one is above it, as wide and without numbers.
    above = [each for each in headers if each.line < best.line and each.delimiter == best.delimiter]
    wide = [each for each in above if each.width >= max(2, best.width)]
    return next((each for each in wide if not any(name[:1].isdigit() for name in each.names)), best)


class NoSuchColumn(Refusal):
    """Each page has its own way to name a column, so the console's words give no advice."""


def no_such_column(field: str, wanted: str, present: Iterable[str]) -> Refusal:
    names = ", ".join(repr(name[:40]) for name in islice(filter(None, present), 20))
    if not names:
        return Refusal("The file is empty.")
    cause = f"The file has no column called {wanted!r}. It has {names}."
    return NoSuchColumn(f"{cause} Say which holds the {field}, like --column {field}=NAME.", in_console=cause)


def _csv_rows(lines: Iterator[str], known: Collection[str], question: str) -> Iterator[Row]:
    top = list(islice(lines, HEADER_WITHIN))
    number, delimiter, names = _find_header(top, known, question)
    # With one column nothing separates cells, so a question keeps its commas.
    records = _Records(chain(top[number:], lines), delimiter if len(names) > 1 else "\0")
    for cells, used in records:
        line, number = number + 1, number + used
        if cells is None:
            yield Row(line, problem="a quotation mark is not closed, or is not doubled inside a quoted cell")
        elif any(cell.strip() for cell in cells[len(names) :]):
            yield Row(line, problem=f"it has more cells than the header; put quotes around text with {delimiter!r}")
        elif any(cell.strip() for cell in cells) and not _repeats_header(cells, names):
            yield Row(line, {name: from_text_cell(cell) for name, cell in zip(names, cells, strict=False) if name})


def _repeats_header(cells: list[str], names: list[str]) -> bool:
    return len(cells) == len(names) and all(column_name(cell) == name for cell, name in zip(cells, names, strict=True))


class _Records:
    """Each record's cells, and the lines that it takes. A broken one takes one line, so that it swallows no other."""

    def __init__(self, lines: Iterator[str], delimiter: str) -> None:
        self.lines, self.delimiter = lines, delimiter
        self.ahead: deque[str] = deque()

    def __iter__(self) -> Iterator[tuple[list[str] | None, int]]:
        while self._has_line(0):
            cells, used = self._record()
            for _ in range(used):
                self.ahead.popleft()
            yield cells, used

    def _has_line(self, place: int) -> bool:
        if place == len(self.ahead):
            self.ahead.extend(islice(self.lines, 1))
        return place < len(self.ahead)

    def _following(self, stray: str) -> Iterator[str]:
        for place in range(MOST_LINES_IN_A_ROW):
            if not self._has_line(place):
                return
            yield self.ahead[place].rstrip(stray) + "\n"

    def _record(self) -> tuple[list[str] | None, int]:
        for stray in ("", " "):  # a space after the last closing quote is forgiven
            reader = csv.reader(self._following(stray), delimiter=self.delimiter, strict=True, skipinitialspace=True)
            with suppress(csv.Error):
                return next(reader), reader.line_num
        return None, 1
