"""A list's search, which minds neither letter case in any script nor the shape of quotes and dashes.

SQLite folds the case of ASCII only, and PostgreSQL by its locale. So a term that needs more becomes a regular
expression which spells out each character's forms, and means the same to both.
"""

import re
import unicodedata
from collections.abc import Sequence

from django.db.models import Q

APOSTROPHES, QUOTES, DASHES, SPACES = "'‘’‚‛′ʼ", '"“”„‟″«»', "-‐‑‒–—―−", " \u00a0\u202f"
ALIKE = (APOSTROPHES, QUOTES, DASHES, SPACES, "σςΣ", "iIİı", "ßẞ")
LONGEST_PATTERN = 500
"""A longer term is looked for as it was typed, since PostgreSQL refuses a very large expression."""
TERM = re.compile(rf"[{QUOTES}]([^{QUOTES}]+)[{QUOTES}]|'([^']+)'(?!\S)|(\S+)")


def matching(fields: Sequence[str], typed: str) -> Q:
    """Every word or quoted phrase is in one of the fields, which are written as the admin's `search_fields`."""
    condition = Q()
    for found in TERM.finditer(unicodedata.normalize("NFC", typed.replace("\0", ""))):
        term = "".join(found.groups(default=""))
        in_any = Q()
        for field in fields:
            in_any |= _holds(field, term)
        condition &= in_any
    return condition


def _holds(field: str, term: str) -> Q:
    name, is_whole = field.removeprefix("="), field.startswith("=")
    is_plain = term.isascii() and not any(mark in term for mark in "'\"- ")
    if is_plain or len(term) > LONGEST_PATTERN:
        return Q((f"{name}__iexact" if is_whole else f"{name}__icontains", term))
    pattern = "".join(map(_any_form_of, term))
    return Q((f"{name}__regex", f"^{pattern}$" if is_whole else pattern))


def _any_form_of(character: str) -> str:
    forms = {character, character.lower(), character.upper(), character.casefold()}
    for group in ALIKE:
        if character in group:
            forms.update(group)
    # A Mac stores an accent in a file's name apart from its letter.
    forms |= {unicodedata.normalize("NFD", form) for form in forms}
    return f"(?:{'|'.join(map(re.escape, sorted(forms)))})"
