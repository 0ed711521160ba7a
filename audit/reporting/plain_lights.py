"""The lights in an owner's words. The digest, the command and the API keep each check's key and title."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from audit.checks.table import CHECKS


class Name(NamedTuple):
    name: str
    checks: str


NAMES = {
    "notes": Name("Healthy notes", "Checks the notes for broken links, old pages and contradictions."),
    "rules": Name("Safe replies", "Checks that agents give out no personal data, and keep to your rules."),
    "drift": Name("Right answers", "Checks that what agents say agrees with the notes, and cites real ones."),
    "behaviour": Name("Behaviour tests", "Asks the agents your test questions, to check that fixes still hold."),
    "writes": Name("Changes to notes", "Checks that no agent has changed a note that it shouldn't."),
}
STATES = {"red": "Needs action", "amber": "Worth a look", "green": "All clear", "grey": "Not checked"}
PHRASES = {
    r"^none set up": "there are no tests yet",
    r"^none across": "nothing wrong across",
    r"^none\b": "no note has changed",
    r"^([\d,]+), all from expected sources": r"\1 changed, all as expected",
    "no transcripts set up": "no conversations are connected yet",
    "took a baseline; changes show from the next run": "this was the first look, so changes show from the next audit",
    r"front matter fault(s?)": r"note\1 with faulty details",
    r"metric conflict(s?)": r"figure\1 on which agents disagree",
    r"broken citation(s?)": r"missing source\1",
    r"uncited claim(s?)": r"figure\1 without a source",
    r"read failure(s?)": r"note\1 that an agent couldn't open",
    r"unreadable log(s?)": r"unreadable file\1 of conversations",
    "only plain conflicts": "only obvious conflicts",
    "only for plain contradictions": "only for obvious contradictions",
    r"\btranscripts\b": "conversations",
}
"""A line is stored as the digest has it, by earlier releases too."""


def in_owners_words(line: Mapping[str, Any]) -> dict[str, Any]:
    """For a `Light`, or a line of a run's digest."""
    check, text = line["check"], line["text"]
    if check in CHECKS:
        text = text.removeprefix(f"{CHECKS[check].title}: ")
    for pattern, words in PHRASES.items():
        text = re.sub(pattern, words, text)
    name, checks = NAMES.get(check, Name("The audit", ""))
    return {**line, "name": name, "checks": checks, "state": STATES[line["light"]], "text": text}
