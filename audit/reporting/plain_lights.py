"""The lights in an owner's words. The digest, the command and the API keep each check's key and title."""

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


def plain_text_of(line: Mapping[str, Any]) -> str:
    """Of a run's stored line. One without plain words has the digest's, less the check's title."""
    title = f"{CHECKS[line['check']].title}: " if line["check"] in CHECKS else ""
    return str(line.get("plain") or line["text"].removeprefix(title))


def in_owners_words(line: Mapping[str, Any]) -> dict[str, Any]:
    """For a `Light`, or a line of a run's digest."""
    name, checks = NAMES.get(line["check"], Name("The audit", ""))
    return {**line, "name": name, "checks": checks, "state": STATES[line["light"]], "text": plain_text_of(line)}
