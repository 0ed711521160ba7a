"""Two outputs side by side, field by field, with the words that differ marked."""

import re
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from feedback.evals.outputs import fields_of

MOST_WORDS = 4_000
Pieces = list[tuple[str, bool]]


class Difference(NamedTuple):
    field: str
    before: Pieces
    after: Pieces


def differences(before: Any, after: Any) -> list[Difference]:
    old, new = dict(fields_of(before)), dict(fields_of(after))
    return [
        Difference(path.replace("_", " ").replace(".", " › "), *_marked(old.get(path, ""), new.get(path, "")))
        for path in {**old, **new}
    ]


def _marked(before: str, after: str) -> tuple[Pieces, Pieces]:
    old, new = re.findall(r"\w+\s*|\W\s*", before), re.findall(r"\w+\s*|\W\s*", after)
    if len(old) + len(new) > MOST_WORDS:  # matching takes time by the square of the length
        return [(before, before != after)], [(after, before != after)]
    steps = SequenceMatcher(None, [word.strip() for word in old], [word.strip() for word in new]).get_opcodes()
    return (
        [("".join(old[a:b]), kind != "equal") for kind, a, b, _, _ in steps if a < b],
        [("".join(new[a:b]), kind != "equal") for kind, _, _, a, b in steps if a < b],
    )
