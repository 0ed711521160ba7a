"""Which code page an old spreadsheet was saved in. A file doesn't say, so chardet is asked."""

from itertools import islice
from typing import BinaryIO

from kebivo.lib.encoding import HEAD, encoding_of
from kebivo.lib.errors import Refusal
from kebivo.lib.text import one_line

USUAL = "windows-1252"
"""What a byte that isn't UTF-8 is taken for, unless chardet has better."""
CODE_PAGES = (
    USUAL,
    "windows-1250",
    "windows-1251",
    "windows-1253",
    "windows-1255",
    "windows-1256",
    "mac-roman",
    "cp932",
    "cp949",
    "gb18030",
)
CLEARLY = 1.5
"""Times the confidence in the usual one. On a few words, chardet often prefers another by less, and wrongly."""
SAMPLE_LINES, SAMPLE_LINE = 500, 1_000
SAVE_AS_UTF_8 = "Save it as “CSV UTF-8”."


class TwoEncodings(Refusal):
    CAUSE = "The file is not UTF-8, and may be read in two ways."

    def __init__(self, readings: dict[str, str]) -> None:
        """`readings` has, for each encoding, a word of the file as that one spells it."""
        self.options = [f"{encoding} if it says “{word}”" for encoding, word in readings.items()]
        flags = ", or ".join(f"--encoding {option}" for option in self.options)
        super().__init__(f"{self.CAUSE} Add {flags}.", in_console=f"{self.CAUSE} {SAVE_AS_UTF_8}")


def other_code_page(file: BinaryIO) -> str:
    """Empty if the usual reading is right. Refuses a file that has two likely readings."""
    sample = _sample(file)
    text = sample.decode(errors="replace")
    stray = text.count("\ufffd")
    if stray <= sum(not char.isascii() for char in text) - stray:  # UTF-8, with at most a few pasted characters
        return ""
    import chardet

    guesses = chardet.detect_all(sample, ignore_threshold=True, include_encodings=CODE_PAGES)
    confidence = {str(guess["encoding"]).lower(): guess["confidence"] for guess in guesses if guess["encoding"]}
    best = next(iter(confidence), USUAL)
    usual, other = sample.decode(USUAL, "replace"), sample.decode(best, "replace")
    if usual == other:
        return ""
    if confidence[best] >= CLEARLY * confidence.get(USUAL, 0):
        return best
    one, another = next(pair for pair in zip(usual.split(), other.split(), strict=False) if pair[0] != pair[1])
    raise TwoEncodings({USUAL: one_line(one, 40), best: one_line(another, 40)})


def _sample(file: BinaryIO) -> bytes:
    """The first lines that aren't plain ASCII. None from a file that shows itself to be UTF-16 or has a mark."""
    file.seek(0)
    if encoding_of(file.read(HEAD)) != "utf-8":
        return b""
    file.seek(0)
    lines = iter(lambda: file.readline(SAMPLE_LINE), b"")
    return b"".join(islice((line for line in lines if not line.isascii()), SAMPLE_LINES))
