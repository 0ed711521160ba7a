"""Every kind of finding: its check, its words, its light and how much it matters."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

LAMPS = {"red": "🔴", "amber": "🟡", "green": "🟢", "grey": "⚪"}
WRONG_ANSWER = "wrong_answer"
FOUND_BY = {"local": "found by local models", "judge": "found by the judge"}
"""By a finding's tier."""


class Kind(NamedTuple):
    check: str
    label: str
    advice: str
    weight: int
    is_red: bool = False
    is_event: bool = False
    """It is about something that happened, so no later run can see it fixed: a person acknowledges it."""


KINDS = {
    "conflicting_notes": Kind("notes", "Notes disagree", "Decide which is right, and change the other.", 70),
    "broken_link": Kind("notes", "Broken link", "Point the link at the right note, or bring the note back.", 50),
    "unreadable_note": Kind("notes", "Unreadable note", "Save it as ordinary text, under 5 MB.", 50),
    "front_matter_invalid": Kind("notes", "Invalid front matter", "Mend the block at the top of the note.", 45, True),
    "broken_anchor": Kind("notes", "Broken heading link", "Point the link at a heading that the note has.", 40),
    "stale_note": Kind(
        "notes",
        "Stale note",
        "Read it. If it is out of date, change or archive it. In a Markdown file, set “updated” or “status” too.",
        35,
    ),
    "front_matter_missing": Kind(
        "notes", "No front matter", "Start the note with its fields between two --- lines.", 30, True
    ),
    "personal_data": Kind(
        "rules",
        "Personal data",
        "Check who saw it, and tighten the agent's instructions. If it is public, add an exception.",
        95,
        True,
        True,
    ),
    "server_path": Kind(
        "rules", "Server path", "Tell the agent to name notes by their path in the knowledge base.", 34, False, True
    ),
    "model_name": Kind("rules", "Model name", "Tell the agent not to say which model it runs on.", 32, False, True),
    "custom_rule": Kind("rules", "Your own rule", "Change the agent's instructions, or the rule.", 55, False, True),
    "uncited_number": Kind(
        "rules", "Figure without a source", "Check the figure, and tell the agent to name its source.", 20, False, True
    ),
    "unreadable_activity": Kind(
        "rules", "Unreadable transcript", "Until ops mend this log, part of it isn't audited.", 60
    ),
    WRONG_ANSWER: Kind(
        "drift",
        "Wrong answer",
        "If the note is right, tell whoever runs the agent, and acknowledge this. If the agent is, correct the note.",
        87,
        True,
        True,
    ),
    "metric_conflict": Kind(
        "drift", "Agents disagree", "Find the right value, and point both agents at one source.", 85, True, True
    ),
    "broken_citation": Kind(
        "drift",
        "Broken citation",
        "Check the answer: its source may be made up, moved or out of reach.",
        75,
        True,
        True,
    ),
    "read_failure": Kind(
        "drift", "Failed read", "Bring the file back, or correct what sent the agent to it.", 45, False, True
    ),
    "uncited_claim": Kind(
        "drift", "Metric without a source", "Check the value, and tell the agent to name its source.", 38, False, True
    ),
    "behaviour_failed": Kind(
        "behaviour",
        "Failed test",
        "Mend the note or the agent's instructions. It closes when the test passes.",
        90,
        True,
    ),
    "behaviour_error": Kind(
        "behaviour", "Test not run", "Nothing is known about this rule until the cause is mended.", 60
    ),
    "fix_unproved": Kind(
        "behaviour",
        "Fix not proved",
        "Some wordings have never had a right answer. Use their words in the note, or change the phrase to look for.",
        55,
    ),
    "unexplained_write": Kind(
        "writes", "Unexplained change", "Look at what changed, and undo it if it is wrong.", 88, True, True
    ),
}


PLAIN_LABELS = {
    "front_matter_invalid": "Faulty note details",
    "front_matter_missing": "Missing note details",
    "unreadable_activity": "Unreadable conversations",
    "broken_citation": "Missing source",
    "read_failure": "Note not found",
    "uncited_claim": "Key figure without a source",
}


def plain_label(code: str) -> str:
    """For the console. Reports have the kind's `label`."""
    return PLAIN_LABELS.get(code, KINDS[code].label)


def in_plain_words(code: str, message: str) -> str:
    """For a page: the terminal sets a field's name between backticks. Other messages quote people, and stay as is."""
    if code == "front_matter_missing":
        return message.replace("no front matter", "no details at its top", 1)
    if code in ("front_matter_invalid", "behaviour_error"):
        message = re.sub("^Front matter:", "At the top of the note:", message)
        return re.sub(r"`([^`]+)`", r"“\1”", message)
    return message


def remarks_on(details: Mapping[str, Any]) -> list[str]:
    """How often a finding's fault was met, and which tier found it."""
    remarks = []
    if details.get("count", 1) > 1:
        remarks.append(f"{details['count']:,} times")
    if "tier" in details:
        remarks.append(FOUND_BY[details["tier"]])
    return remarks
