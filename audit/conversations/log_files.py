"""Streams the JSON values of a log: one on each line, or a document of any size."""

import codecs
import gzip
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, cast

import orjson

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
        head = raw.read(4)
        raw.seek(0)
        encoding = "utf-16" if head[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig"
        text = io.TextIOWrapper(raw, encoding, errors="replace")
        start = text.read(65_536).lstrip()
        first, _, rest = start.partition("\n")
        # A document's first line opens something that it doesn't close, and its next line is no record.
        is_document = first[:1] in ("[", "{") and _parse(first) is UNREADABLE
        is_document &= (
            first.strip() == "["
            or first.rstrip().endswith(("[", ","))
            or not isinstance(_parse(rest.partition("\n")[0]), dict)
        )
        text.seek(0)
        whole = text.read(LONGEST_RECORD) if is_document else ""
        if len(whole) == LONGEST_RECORD and (
            not whole.partition("\n")[1] or _parse(whole.partition("\n")[0]) is UNREADABLE
        ):
            raw.seek(0)
            yield from _large_document(raw)
        elif whole and len(whole) < LONGEST_RECORD and (documents := _documents(whole)):
            yield from documents
        else:
            del whole
            text.seek(0)
            yield from _lines(text)


def _parse(line: str) -> Any:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError:
        pass
    try:
        # Python's parser also takes NaN and half characters, and loggers put a time before the JSON.
        value = json.loads(line[max(line.find("{"), 0) if not re.match(r"\s*\[\s*\{", line) else 0 :])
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
    decoder, found, line, counted, at = json.JSONDecoder(), list[tuple[int, Any]](), 1, 0, 0
    while start := re.compile(r"\S").search(whole, at):
        line, counted = line + whole.count("\n", counted, start.start()), start.start()
        try:
            _, at = decoder.raw_decode(whole, start.start())
        except (ValueError, RecursionError):
            return [*found, (line, UNREADABLE)] if len(found) > 1 or (found and "\n" in whole[:at]) else []
        found.append((line, _parse(whole[start.start() : at])))
    return found


def _large_document(raw: IO[bytes]) -> Iterator[tuple[int, Any]]:
    """The items of its one long list, numbered in place of lines."""
    import ijson

    try:
        skip = 3 * (raw.read(3) == codecs.BOM_UTF8)
        raw.seek(skip)
        prefix = next((prefix for prefix, _, _ in ijson.parse(raw) if prefix in LONG_LISTS), "item")
        raw.seek(skip)
        yield from enumerate(ijson.items(raw, prefix, use_float=True), 1)
    except (ijson.JSONError, UnicodeError):
        yield 1, UNREADABLE
