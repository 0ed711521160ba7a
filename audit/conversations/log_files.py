"""Streams the JSON values of a log: one on each line, or a document of any size."""

import gzip
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, cast

import orjson

from kebivo.lib.encoding import HEAD, encoding_of

LONGEST_RECORD = 16 * 1024 * 1024
LONG_LISTS = ("item", "messages.item", "resourceSpans.item", "events.item", "items.item", "input.item", "output.item")
UNREADABLE = object()


def _open(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        is_gzipped = file.read(2) == b"\x1f\x8b"
    return cast(IO[bytes], gzip.open(path)) if is_gzipped else path.open("rb")


def read_records(path: Path) -> Iterator[tuple[int, Any]]:
    """Yields each value with its line, and UNREADABLE for a line that isn't JSON."""
    with _open(path) as raw:
        encoding = encoding_of(raw.read(HEAD))
        raw.seek(0)
        # One bad byte spoils one character, and not the night's log.
        text = io.TextIOWrapper(raw, encoding, errors="replace")
        is_document = _starts_a_document(text.read(65_536))
        text.seek(0)
        whole = text.read(LONGEST_RECORD) if is_document else ""
        is_cut = len(whole) == LONGEST_RECORD
        if is_cut and not _starts_with_a_record(whole):
            yield from _large_document(text)
        elif not is_cut and (documents := _documents(whole)):
            yield from documents
        else:
            del whole
            text.seek(0)
            yield from _lines(text)


def _starts_a_document(start: str) -> bool:
    """A document's first line opens something that it doesn't close, and its next line is no record."""
    first, _, rest = start.lstrip().partition("\n")
    if not first.startswith(("[", "{")) or _parse(first) is not UNREADABLE:
        return False
    if first.rstrip().endswith(("[", ",")):
        return True
    return not isinstance(_parse(rest.partition("\n")[0]), dict)


def _starts_with_a_record(text: str) -> bool:
    first, line_end, _ = text.partition("\n")
    return bool(line_end) and _parse(first) is not UNREADABLE


def _parse(line: str) -> Any:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError:
        pass
    if "{" in line and not re.match(r"\s*\[\s*\{", line):
        line = line[line.index("{") :]  # loggers put a time before the JSON
    try:
        # Python's parser also takes NaN and half characters.
        value = json.loads(line)
        return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return UNREADABLE


def _lines(text: IO[str]) -> Iterator[tuple[int, Any]]:
    number = 0
    while line := text.readline(LONGEST_RECORD):
        number += 1
        if len(line) == LONGEST_RECORD:
            while line and not line.endswith("\n"):
                line = text.readline(LONGEST_RECORD)
            yield number, UNREADABLE
        elif not line.isspace():
            value = _parse(line)
            is_half_written = value is UNREADABLE and not line.endswith("\n") and line.lstrip()[0] in "{["
            if not is_half_written:
                yield number, value


def _documents(whole: str) -> list[tuple[int, Any]]:
    """The values that follow one another in the text. None at all if it is better read line by line."""
    decoder = json.JSONDecoder()
    found: list[tuple[int, Any]] = []
    line, counted, at = 1, 0, 0
    while start := re.compile(r"\S").search(whole, at):
        line += whole.count("\n", counted, start.start())
        counted = start.start()
        try:
            _, at = decoder.raw_decode(whole, start.start())
        except (ValueError, RecursionError):
            is_past_the_first_line = len(found) > 1 or "\n" in whole[:at]
            return [*found, (line, UNREADABLE)] if is_past_the_first_line else []
        found.append((line, _parse(whole[start.start() : at])))
    return found


class _AsUtf8:
    """A text from its start, as the bytes that ijson reads."""

    def __init__(self, text: IO[str]) -> None:
        text.seek(0)
        self.text = text

    def read(self, size: int) -> bytes:
        return self.text.read(size).encode()


def _large_document(text: IO[str]) -> Iterator[tuple[int, Any]]:
    """The items of its one long list, numbered in place of lines."""
    import ijson

    try:
        prefix = next((prefix for prefix, _, _ in ijson.parse(_AsUtf8(text)) if prefix in LONG_LISTS), "item")
        yield from enumerate(ijson.items(_AsUtf8(text), prefix, use_float=True), 1)
    except (ijson.JSONError, UnicodeError):
        yield 1, UNREADABLE
