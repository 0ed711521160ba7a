"""Reads and parses notes, on every core when there are many. It imports no model, so workers start quickly."""

import hashlib
import os
import sys
from collections.abc import Iterator
from typing import NamedTuple

import orjson

from kebivo.lib.encoding import NotText, decode
from knowledge.formats.markdown.note import VERSION, ParsedNote, parse_note

MAX_BYTES = 5 * 1024 * 1024
WORTH_PROCESSES = 300
CHUNK = 100


class Reading(NamedTuple):
    digest: str
    parsed: bytes
    """A ParsedNote as JSON; empty when the digest is the known one."""
    text: str


def read_notes(files: list[tuple[str, str]], *, keep_text: bool) -> Iterator[Reading]:
    """Takes each file's name and its last known digest, and yields in that order."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    if len(files) < WORTH_PROCESSES or cores == 1:
        yield from (_read(name, known, keep_text) for name, known in files)
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    chunks = [files[start : start + CHUNK] for start in range(0, len(files), CHUNK)]
    context = get_context("fork" if sys.platform == "linux" else "spawn")
    with ProcessPoolExecutor(min(cores, len(chunks)), context) as pool:
        for readings in pool.map(_read_all, chunks, [keep_text] * len(chunks)):
            yield from readings


def _read_all(files: list[tuple[str, str]], keep_text: bool) -> list[Reading]:
    return [_read(name, known, keep_text) for name, known in files]


def _read(name: str, known: str, keep_text: bool) -> Reading:
    try:
        with open(name, "rb", buffering=0) as file:  # noqa: PTH123  a Path costs more than the read
            if os.fstat(file.fileno()).st_size > MAX_BYTES:
                return _unreadable("", "is over 5 MB")
            data = file.readall()
    except OSError as error:
        return _unreadable("", f"can't be read ({error.strerror})")
    digest = f"{VERSION}:{hashlib.sha256(data).hexdigest()[:40]}"
    if digest == known:
        return Reading(digest, b"", "")
    try:
        text = decode(data)
        return Reading(digest, orjson.dumps(tuple(parse_note(text))), text if keep_text else "")
    except NotText as error:
        return _unreadable(digest, str(error))
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in the Markdown parser is no Exception
        return _unreadable(digest, f"could not be parsed ({type(error).__name__})")


def _unreadable(digest: str, cause: str) -> Reading:
    return Reading(digest, orjson.dumps(tuple(ParsedNote(unreadable=cause))), "")
