"""Findings with one cause show as one item with a count. Each is still stored, owned, marked and closed by itself."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from audit.results import Flag
from kebivo.lib.text import count

MAX_CAUSE = 300
LACKING = "lacking: "
SAME_FOR_ANY_AGENT = ("broken_citation", "read_failure")
SAME_FOR_ONE_AGENT = ("server_path", "model_name", "custom_rule")
"""Each leak of personal data, and each figure, needs a look of its own."""
FOLDED_FROM = 3
"""In a text, two lines are as quickly read as one that names two places."""


def convention_cause(fields: Sequence[str]) -> str:
    return f"{LACKING}{', '.join(fields)}"[:MAX_CAUSE]


def lacking_fields(cause: str) -> list[str]:
    """Empty unless the cause is a convention that the notes don't follow."""
    return cause.removeprefix(LACKING).split(", ") if cause.startswith(LACKING) else []


def cause_of(flag: Flag) -> str:
    """Empty for a fault that stands alone. Stored causes were made from exactly this text."""
    if flag.cause or flag.code not in SAME_FOR_ANY_AGENT + SAME_FOR_ONE_AGENT:
        return flag.cause
    agent = flag.agent if flag.code in SAME_FOR_ONE_AGENT else ""
    return hashlib.sha256(f"{flag.code}\n{agent}\n{flag.message}".encode(errors="replace")).hexdigest()[:40]


def convention_headline(cause: str, number: int) -> str:
    *others, last = lacking_fields(cause)
    names = f"fields {', '.join(others)} and {last}" if others else f"field {last}"
    return f"{count(number, 'note lacks', 'notes lack')} the required {names}"


def fold(flags: Iterable[Flag]) -> list[list[Flag]]:
    """The items of a text, in the order of their first flags. What is in the backlog hides nothing new."""
    groups: dict[Hashable, list[Flag]] = defaultdict(list)
    for flag in flags:
        groups[cause_of(flag) or (flag.code, flag.subject), flag.is_in_backlog].append(flag)
    items = []
    for group in groups.values():
        items += [group] if len(group) >= FOLDED_FROM else [[flag] for flag in group]
    return items
