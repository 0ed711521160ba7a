"""Which scripts a sentence model can read. To it, all text in any other script looks much alike."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

LEAST_TOKENS = 1000
"""A vocabulary with fewer tokens in a script has its letters at most, and none of its words."""


def scripts_of(text: str) -> set[str]:
    """As Unicode's names for its letters begin: LATIN, THAI, CJK."""
    letters = {char for char in unicodedata.normalize("NFKC", text) if unicodedata.category(char) in ("Lu", "Ll", "Lo")}
    return {unicodedata.name(letter, "").partition(" ")[0] for letter in letters}


def readable_scripts(vocabulary: Iterable[str]) -> frozenset[str]:
    tokens = Counter(script for token in vocabulary for script in scripts_of(token))
    return frozenset(script for script, number in tokens.items() if number >= LEAST_TOKENS)
