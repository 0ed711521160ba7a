import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kebivo.lib.encoding import NotText, decode

TEXTS = st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff"))


def test_one_windows_character_spoils_no_other():
    assert decode("café ".encode() + b"\x96 tea\r\n") == "café – tea\n"


@given(st.sampled_from(["", "BMW ", "MZ", "\x1b[31m", '<meta charset="windows-1252">']), TEXTS)
def test_valid_utf8_is_always_read_as_it(start, text):
    assert decode((start + text).encode()) == start + text


@given(TEXTS, st.sampled_from(["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]))
def test_a_byte_order_mark_is_believed(text, encoding):
    assert decode(f"\ufeff{text}".encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", ["a", "café", "Привет, как дела?\n", "😀 Refunds\n", "# Refunds\n\n30 days.\n" * 99])
def test_utf16_needs_no_mark(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("text", ["é", "café", "£5", "It costs €20.", "“Yes”", "Müller’s"])
def test_a_short_windows_text_is_read(text):
    assert decode(text.encode("cp1252")) == text


def test_every_line_ending_becomes_a_line_feed():
    assert decode(b"a\r\nb\rc\n") == "a\nb\nc\n"


@pytest.mark.parametrize(
    "data",
    [
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        gzip.compress(b"text", mtime=0),
        b"# Title\0and more",
        b"text " * 999 + b"\0",
        b"\x81\x8d",
        "cut short".encode("utf-16")[:-1],
    ],
    ids=range(6),
)
def test_other_bytes_are_refused(data):
    with pytest.raises(NotText):
        decode(data)
