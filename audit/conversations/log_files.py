"""Streams the JSON values of a log: one on each line, or a document of any size."""

import codecs
import gzip
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, BinaryIO, cast

import orjson

from audit.conversations.csv_logs import header_in, no_header, read_table
from kebivo.lib.encoding import HEAD, encoding_of

LONGEST_RECORD = 16 * 1024 * 1024
ENVELOPES = ("data", "conversations", "chats", "sessions", "threads", "traces", "observations", "runs", "results")
"""Where an export or a page of an API may have its records."""
LONG_LISTS = (
    "item",
    *(f"{name}.item" for name in ("messages", "resourceSpans", "resourceLogs", "events", "items", "input", "output")),
    *(f"{name}.item" for name in ENVELOPES),
)
UNREADABLE = object()
BLOCK = 262_144
_REPLIES_AFTER = {"input.item": "output.item", "messages.item": "choices.item.message"}
# Also the kinds of file that Kebivo can't read and people export conversations as, so that they are reported.
_LOG_NAME = re.compile(
    r"\.(?:jsonl|ndjson|json|log|txt|csv|tsv|xlsx?|xml|ya?ml|parquet|zip|tar|tgz)(?:[.-][\d_-]+)?(?:\.(?:gz|bz2|xz|zst))?$",
    re.I,
)
_TABLE_NAME = re.compile(r"\.[ct]sv(?:[.-][\d_-]+)?(?:\.gz)?$", re.I)
_CLAUDES_NOTES = re.compile(r"sessions-index\.json|(?:remote-)?agent-.*\.meta\.json")
_STRAY_BYTES = "kebivo.logs"


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    """A byte that isn't UTF-8 is Windows-1252. At worst it spoils one character, and not the night's log."""
    assert isinstance(error, UnicodeDecodeError)
    if error.encoding != "utf-8":
        return "\ufffd", error.end
    return bytes(error.object[error.start : error.end]).decode("cp1252", "replace"), error.end


codecs.register_error(_STRAY_BYTES, _as_windows_1252)


def is_log(file: Path) -> bool:
    """Whether a file in a folder of transcripts may be one."""
    if not _LOG_NAME.search(file.name) or file.name.lower().startswith(("readme.", "._")):
        return False
    is_read_with_its_traces = file.parent.name == "observations" and _beside(file, "traces").is_file()
    return not is_read_with_its_traces and not _is_claudes_side_file(file)


def _is_claudes_side_file(file: Path) -> bool:
    """Claude Code keeps an index, long results of tools and more beside its transcripts, in each session's folder."""
    if _CLAUDES_NOTES.fullmatch(file.name) or "tool-results" in file.parts[-3:-1]:
        return True
    if ".jsonl" in file.name and file.name != "journal.jsonl":
        return False
    sessions = (folder for folder in file.parents if re.fullmatch(r"[0-9a-f-]{36}", folder.name))
    return any(folder.with_name(f"{folder.name}.jsonl").exists() for folder in sessions)


def _beside(file: Path, folder: str) -> Path:
    return file.parent.parent / folder / file.name


def _open(path: Path) -> BinaryIO:
    with path.open("rb") as file:
        is_gzipped = file.read(2) == b"\x1f\x8b"
    return cast(BinaryIO, gzip.open(path)) if is_gzipped else path.open("rb")


def read_records(path: Path) -> Iterator[tuple[int, Any]]:
    """Yields each value with its line, and UNREADABLE for a line that isn't JSON."""
    yield from _records(path)
    # Langfuse's scheduled export spreads each period over folders, in files of one name.
    for folder in {"traces": ("observations", "scores"), "observations_v2": ("scores",)}.get(path.parent.name, ()):
        if _beside(path, folder).is_file():
            yield from _records(_beside(path, folder))


def _records(path: Path) -> Iterator[tuple[int, Any]]:
    with _open(path) as raw:
        yield from records_in(raw, is_named_table=bool(_TABLE_NAME.search(path.name)))


def records_in(raw: BinaryIO, *, is_named_table: bool) -> Iterator[tuple[int, Any]]:
    """Only a file that is named like a table may have a title above its header."""
    encoding = encoding_of(raw.read(HEAD))
    raw.seek(0)
    text = io.TextIOWrapper(raw, encoding, errors=_STRAY_BYTES)
    start = text.read(65_536)
    may_be_table = start.strip() and not start.lstrip().startswith(("{", "["))
    if may_be_table and (header := header_in(start if is_named_table else start.partition("\n")[0])):
        yield from read_table(raw, header)
    elif may_be_table and is_named_table:
        yield 1, no_header(start)
    else:
        yield from _json_values(text, is_document=_starts_a_document(start))


def _json_values(text: IO[str], *, is_document: bool) -> Iterator[tuple[int, Any]]:
    text.seek(0)
    whole = text.read(LONGEST_RECORD) if is_document else ""
    if _has_a_record_on_each_line(whole):  # the first line was only long, or cut short
        whole = ""
    is_large, is_one_line = len(whole) >= LONGEST_RECORD, "\n" not in whole
    documents = [] if is_large else _documents(whole)
    del whole
    text.seek(0)
    if not is_large:
        yield from documents or _lines(text)
        return
    yield from _large_document(text, is_one_line=is_one_line)
    if is_one_line:
        text.seek(0)
        _skip_line(text)
        yield from _lines(text, done=1)


def _starts_a_document(start: str) -> bool:
    """A document's first line opens something that it doesn't close, and its next line is no record."""
    first, _, rest = start.lstrip().partition("\n")
    if not first.startswith(("[", "{")) or _parse(first) is not UNREADABLE:
        return False
    if first.rstrip().endswith(("[", ",")):
        return True
    return not isinstance(_parse(rest.partition("\n")[0]), dict)


def _has_a_record_on_each_line(text: str) -> bool:
    first, *later = text.lstrip().split("\n", 4)
    if later and _parse(first) is not UNREADABLE:
        return True
    may_be_cut_short = first.startswith('{"') and not first.rstrip().endswith("[")
    return may_be_cut_short and any(line.startswith("{") and _parse(line) is not UNREADABLE for line in later[:3])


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


def _lines(text: IO[str], done: int = 0) -> Iterator[tuple[int, Any]]:
    """It reads in blocks, so that any number of empty lines costs next to nothing."""
    while block := text.read(BLOCK):
        if not block.endswith("\n"):
            block += text.readline(LONGEST_RECORD)
        if block.isspace():
            done += block.count("\n")
            continue
        *lines, unended = block.split("\n")
        for number, line in enumerate(lines, done + 1):
            if line and not line.isspace():
                yield number, _parse(line)
        done += len(lines)
        if len(unended) >= LONGEST_RECORD:
            _skip_line(text)
            done += 1
            yield done, UNREADABLE
        elif unended.strip():
            value = _parse(unended)
            is_half_written = value is UNREADABLE and re.match(r'\s*(?:\{|\[\s*(?:[{"]|$))', unended)
            if not is_half_written:
                yield done + 1, value


def _skip_line(text: IO[str]) -> None:
    while (part := text.readline(BLOCK)) and not part.endswith("\n"):
        pass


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
    """A text from its start, or only its first line, as the bytes that ijson reads."""

    def __init__(self, text: IO[str], is_one_line: bool) -> None:
        text.seek(0)
        self.text, self.is_one_line, self.has_ended = text, is_one_line, False

    def read(self, size: int) -> bytes:
        if not self.is_one_line:
            return self.text.read(size).encode()
        part = "" if self.has_ended else self.text.readline(size)
        self.has_ended |= part.endswith("\n")
        return part.encode()


def _large_document(text: IO[str], *, is_one_line: bool) -> Iterator[tuple[int, Any]]:
    """The items of its long list, numbered in place of lines, and then the response to them."""
    import ijson

    def items(prefix: str) -> Any:
        return ijson.items(_AsUtf8(text, is_one_line), prefix, use_float=True)

    try:
        prefix = next((each for each, _, _ in ijson.parse(_AsUtf8(text, is_one_line)) if each in LONG_LISTS), None)
        if prefix is None:
            yield 1, UNREADABLE
            return
        yield from enumerate(items(prefix), 1)
        if prefix in _REPLIES_AFTER:
            yield from enumerate(items(_REPLIES_AFTER[prefix]), 1)
    except (ijson.JSONError, UnicodeError):
        yield 1, UNREADABLE
