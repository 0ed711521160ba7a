"""The console says "output check" where the API, the set-up file and what is stored say "eval"."""

import re

_PHRASES = {
    r"^Eval (?=published|proposed again)": "Check ",
    r"^Proposed eval declined": "Suggested check declined",
    r"(?<=The correction )(fails|could not be checked by) the eval ": r"\1 the check ",
    r"This is no eval gap: an eval catches": "No check is needed: one catches",
    r"\ban eval of this name": "a check of this name",
    r"\b(This|this|Its) eval (?=would|passes|fails|has been)": r"\1 check ",
}
"""Whole phrases, since these texts also quote people."""


def in_owners_words(text: str) -> str:
    for pattern, words in _PHRASES.items():
        text = re.sub(pattern, words, text)
    return text
