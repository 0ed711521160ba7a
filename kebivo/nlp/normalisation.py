"""When two texts have the same wording."""

import re
import unicodedata

_WORD = re.compile(r"\w+")
_PLAIN = str.maketrans(
    dict.fromkeys("‘’‚‛′‹›ʼ", "'") | dict.fromkeys("“”„‟″«»", '"') | dict.fromkeys("‐‑‒–—―−", "-"),
)
_UNSEEN = "\u00ad\u061c\u0640\u200b\u200d\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff"
"""Soft hyphens, joiners, marks of direction, and the stroke that stretches an Arabic word."""
_ONE_KEYBOARD = str.maketrans(
    {
        "\N{ARABIC LETTER KAF}": "\N{ARABIC LETTER KEHEH}",
        "\N{ARABIC LETTER YEH}": "\N{ARABIC LETTER FARSI YEH}",
        "\N{ARABIC LETTER ALEF MAKSURA}": "\N{ARABIC LETTER FARSI YEH}",
        "\N{ARABIC QUESTION MARK}": "?",
        "\N{ARABIC COMMA}": ",",
        "\N{ZERO WIDTH NON-JOINER}": " ",  # Persian's half space, for which other keyboards type a whole one
        "\N{LATIN SMALL LETTER S WITH COMMA BELOW}": "\N{LATIN SMALL LETTER S WITH CEDILLA}",
        "\N{LATIN SMALL LETTER T WITH COMMA BELOW}": "\N{LATIN SMALL LETTER T WITH CEDILLA}",
        **{chr(zero + digit): str(digit) for zero in (0x0660, 0x06F0) for digit in range(10)},
        **dict.fromkeys(_UNSEEN, ""),
    }
)
_END_MARKS = "?!.。 "


def normalise(question: str) -> str:
    folded = normalise_typography(question)
    if folded.isascii():
        return folded
    return " ".join(folded.translate(_ONE_KEYBOARD).split()).rstrip(_END_MARKS)


def normalise_typography(question: str) -> str:
    """Case, spacing, quotes and end marks alone. Stored digests were made from this, so it must not change."""
    if question.isascii():
        return " ".join(question.lower().split()).rstrip(_END_MARKS)
    # Quotes go first as well as last, because NFKC takes some apart and makes others.
    folded = unicodedata.normalize("NFKC", question.translate(_PLAIN)).casefold()
    return " ".join(unicodedata.normalize("NFKC", folded).translate(_PLAIN).split()).rstrip(_END_MARKS)


def words_in(text: str) -> str:
    """Without case, punctuation or markup, and with a space at each end."""
    return f" {' '.join(_WORD.findall(text.casefold()))} "
