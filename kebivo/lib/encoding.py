"""Text from files as people really save them. This is the one place that decides a file's encoding.

A file is UTF-8 unless it shows itself to be UTF-16 or UTF-32, and a byte that isn't UTF-8 is Windows-1252. That reads a
Windows file, and also a UTF-8 file with a Windows character pasted into it. Statistical detectors (chardet,
charset-normalizer) choose one encoding for the whole file and so garble the second, and they misread short texts.
"""

import codecs
import io
import json
from typing import BinaryIO

HEAD = 1024
"""How many of a file's first bytes decide its encoding."""
_STRAY_BYTES = "kebivo.windows"


class NotText(ValueError):
    """The message completes "The file …"."""


def decode(data: bytes) -> str:
    """UTF-8, UTF-16, UTF-32 or Windows-1252, with every line ending as a line feed."""
    try:
        text = data.decode(encoding_of(data[:HEAD]), _STRAY_BYTES).lstrip("\ufeff")
    except UnicodeDecodeError as error:
        raise NotText("is not text in UTF-8, UTF-16 or Windows-1252") from error
    if "\0" in text:
        raise NotText("holds binary data, not text")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def open_text(file: BinaryIO, encoding: str = "") -> io.TextIOWrapper:
    """Like `decode`, for a file of any size. A named encoding is taken strictly. Detach it to keep the file open."""
    file.seek(0)
    head = file.read(HEAD)
    file.seek(0)
    return io.TextIOWrapper(file, encoding or encoding_of(head), "strict" if encoding else _STRAY_BYTES)


def encoding_of(head: bytes) -> str:
    """The codec for a file that starts with these bytes."""
    by_mark = json.detect_encoding(head)
    if by_mark in ("utf-8-sig", "utf-16", "utf-32"):
        return by_mark
    # With no mark it judges by the first character alone, which fails if that isn't Latin, and passes binary files.
    # In UTF-16, the ASCII characters' empty halves are many and all fall on one side.
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(4 * min(even, odd), len(head) // 16):
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8"


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError) or error.encoding != "utf-8":
        raise error
    return bytes(error.object[error.start : error.end]).decode("cp1252"), error.end


codecs.register_error(_STRAY_BYTES, _as_windows_1252)
