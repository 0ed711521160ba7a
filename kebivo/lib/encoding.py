"""Text from files as people really save them."""

import codecs

_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class NotText(ValueError):
    """The message completes "The file …"."""


def decode(data: bytes) -> str:
    """UTF-8, UTF-16 or Windows-1252, with every line ending as a line feed."""
    try:
        text = _decode(data)
    except UnicodeDecodeError as error:
        raise NotText("is not text in UTF-8, UTF-16 or Windows-1252") from error
    if "\0" in text:
        raise NotText("holds binary data, not text")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _decode(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding).lstrip("\ufeff")
    head = data[:1024]
    if b"\0" in head:
        # UTF-16 with no mark: the ASCII characters' empty halves all fall on one side.
        even, odd = head[::2].count(0), head[1::2].count(0)
        if max(even, odd) > 4 * min(even, odd) and max(even, odd) > len(head) // 16:
            return data.decode("utf-16-le" if odd > even else "utf-16-be")
    try:
        return data.decode()
    except UnicodeDecodeError:
        # Byte by byte, so that a UTF-8 file with one pasted Windows character keeps its other accents.
        return data.decode(errors="kebivo.windows")


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return bytes(error.object[error.start : error.end]).decode("cp1252"), error.end


codecs.register_error("kebivo.windows", _as_windows_1252)
