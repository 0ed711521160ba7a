"""One spelling for each tag."""

import unicodedata
from collections.abc import Iterable

MAX_TAGS = 20
MAX_TAG_LENGTH = 64
_JOINERS = str.maketrans("", "", "\u200c\u200d")
"""Persian and Indic words are typed with and without these."""


def normalise_tag(tag: str) -> str:
    """Raises ValueError with the cause, which never repeats the tag."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", tag.translate(_JOINERS)).casefold())
    tag = "-".join(folded.split())
    if not 1 <= len(tag) <= MAX_TAG_LENGTH:
        raise ValueError(f"A tag has 1 to {MAX_TAG_LENGTH} characters.")
    if not all(char in "-_" or char.isdecimal() or unicodedata.category(char)[0] in "LM" for char in tag):
        raise ValueError("A tag has only letters, digits, spaces, - and _.")
    return tag


def normalise_tags(tags: Iterable[str]) -> list[str]:
    """Keeps the order, and drops blanks and repeats."""
    return list(dict.fromkeys(normalise_tag(tag) for tag in tags if tag.translate(_JOINERS).strip()))
