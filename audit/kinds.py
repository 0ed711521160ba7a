"""Every kind of finding: its check, its words, its light and how much it matters."""

from typing import NamedTuple

CHECK_TITLES = {
    "notes": "Notes",
    "rules": "Rules",
    "drift": "Drift",
    "behaviour": "Behaviour tests",
    "writes": "Writes",
}
LAMPS = {"red": "🔴", "amber": "🟡", "green": "🟢", "grey": "⚪"}


class Kind(NamedTuple):
    check: str
    label: str
    advice: str
    weight: int
    is_red: bool = False
    is_event: bool = False
    """It is about something that happened, so no later run can see it fixed: a person acknowledges it."""


KINDS = {
    "broken_link": Kind("notes", "Broken link", "Point the link at the right note, or bring the note back.", 50),
    "unreadable_note": Kind("notes", "Unreadable note", "Save it as ordinary text, under 5 MB.", 50),
    "front_matter_invalid": Kind("notes", "Invalid front matter", "Mend the block at the top of the note.", 45, True),
    "broken_anchor": Kind("notes", "Broken heading link", "Point the link at a heading that the note has.", 40),
    "stale_note": Kind("notes", "Stale note", "Check it, then set `updated` to today, or `status` to archived.", 35),
    "front_matter_missing": Kind(
        "notes", "No front matter", "Start the note with its fields between two --- lines.", 30, True
    ),
}
