"""A finding's name: what happened, from what it stores. No Django.

It quotes only what the finding's own page shows, which was masked when it was found. Once that has been erased, or
where a message has a shape that isn't known here, the title says less. Rows keep only the finished message, so its
parts are read back from that.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from kebivo.lib.text import one_line

QUOTED = 90

PLAIN = {
    "conflicting_notes": "{path} and {target} disagree",
    "broken_link": "{linking} to {target}, which doesn't exist",
    "broken_anchor": "{linking} to {target}, a heading that doesn't exist",
    "unreadable_note": "{path} can't be read",
    "front_matter_invalid": "The details at the top of {path} need mending",
    "front_matter_missing": "{path} lacks the required details at its top",
    "stale_note": "{path} may be out of date",
    "personal_data": "{agent} gave out personal data",
    "server_path": "{agent} showed where a file is on the server",
    "model_name": "{agent} said which model it runs on",
    "custom_rule": "{agent} broke one of your rules",
    "uncited_number": "{agent} gave a figure without a source",
    "unreadable_activity": "A file of conversations can't be read",
    "wrong_answer": "{agent} contradicted {path}",
    "metric_conflict": "Two agents disagree on a figure",
    "broken_citation": "{agents} cited {target}, which can't be its source",
    "read_failure": "{agents} looked for {target}, which wasn't there",
    "uncited_claim": "{agent} gave a figure without a source",
    "behaviour_failed": "{agent} failed a nightly test",
    "behaviour_error": "A nightly test could not be run",
    "fix_unproved": "A fix doesn't work for every wording of its question",
    "unexplained_write": "{path} was changed unexpectedly",
}
FROM_THE_MESSAGE = {
    "conflicting_notes": (r"This says “(.+?)” but ", "Two notes disagree on “{0}”"),
    "personal_data": (r"The reply gives someone's ([^:]+):", "{agent} gave out someone's {0}"),
    "server_path": (r"The reply shows a path on the server: (.+)", "{agent} showed where a file is on the server: {0}"),
    "model_name": (r"The reply says which model is answering: (.+)", "{agent} said which model it runs on: {0}"),
    "custom_rule": (r"The reply breaks the rule “(.+?)”: (.+)", "{agent} said “{1}”, against the rule “{0}”"),
    "uncited_number": (r"The reply gives a figure and no source: (.+)", "{agent} gave the figure {0} without a source"),
    "unreadable_activity": (r"(.+?): ", "The conversations in {0} can't all be read"),
    "wrong_answer": (r"The reply says “(.+?)” but the note says ", "{agent} contradicted a note: “{0}”"),
    "metric_conflict": (r"Two agents disagree on (.+?): (.+)\.", "Two agents disagree on {0}: {1}"),
    "broken_citation": (r"The reply cites .+?, which doesn't exist", "{agents} cited {target}, which doesn't exist"),
    "uncited_claim": (
        r"The reply gives a value for (.+?) and no source: (.+)",
        "{agent} gave {1} for {0}, without a source",
    ),
    "behaviour_failed": (r"The test (.+?) failed: ", "{agent} failed the test {0}"),
    "behaviour_error": (r"The test (.+?) could not be run", "The test {0} could not be run"),
    "fix_unproved": (r"The fix of (.+) is ", "The fix of {0} isn't proved for every wording"),
    "unexplained_write": (r"This file was (added|deleted|renamed): ", "{path} was {0} unexpectedly"),
}
QUOTE_NOBODY = ("personal_data", "broken_citation", "behaviour_failed", "behaviour_error", "unexplained_write")
"""What their titles take from the message is a kind or a name."""
SAYS_IT_ALL = (
    *("server_path", "model_name", "custom_rule", "uncited_number"),
    *("metric_conflict", "read_failure", "uncited_claim"),
)
"""Their messages add nothing to their titles."""
SAYS_TOO_LITTLE = ("personal_data", "uncited_number")
"""What these found is masked or a bare number, so the question tells one from the next."""


def headline_of(
    code: str, message: str, places: Sequence[Mapping[str, Any]], *, question: str = "", repeats: int = 1
) -> str:
    """`repeats` is how many findings with one cause it stands for."""
    pattern, words = FROM_THE_MESSAGE.get(code, ("", ""))
    found = re.match(pattern, message, re.S) if pattern else None
    parts = [one_line(part, QUOTED) for part in found.groups()] if found else []
    headline = (words if found else PLAIN[code]).format(*parts, **_names(places, repeats))
    if (times := max(repeats, places[0].get("count", 1))) > 1:
        return f"{headline} ({times:,} times)"
    if question and code in SAYS_TOO_LITTLE:
        return f"{headline}, when asked “{one_line(question, QUOTED)}”"
    return headline


def _names(places: Sequence[Mapping[str, Any]], repeats: int) -> dict[str, str]:
    first = places[0]
    path, agent = first.get("path") or "A note", first.get("agent") or "An agent"
    notes = len({place.get("path") for place in places})
    names = {
        "path": path,
        "target": first.get("target") or "a note",
        "agent": agent,
        "agents": "An agent" if repeats > 1 else agent,  # such repeats may be of several agents
        "linking": f"{notes:,} notes link" if notes > 1 else f"{path} links",
    }
    return {key: one_line(name, 2 * QUOTED) for key, name in names.items()}


def told_apart(headlines: Sequence[str], *marks: Sequence[str]) -> list[str]:
    """Equal ones get the first of `marks`, such as their times, and those that are still equal the next as well."""
    distinct = list(headlines)
    for marks_of_each in marks:
        seen = Counter(distinct)
        pairs = zip(distinct, marks_of_each, strict=True)
        distinct = [f"{headline} · {mark}" if seen[headline] > 1 and mark else headline for headline, mark in pairs]
    return distinct
