"""Required fields that nearly no note has. That is one decision to make, and not a fault of each note."""

from collections import Counter
from collections.abc import Mapping, Sequence

from audit.findings.causes import convention_cause
from knowledge.formats.markdown.front_matter import field_value
from knowledge.formats.markdown.note import ParsedNote

FEWEST_NOTES = 10


def missing_fields(note: ParsedNote, required: Sequence[str]) -> list[str]:
    """None where the note or its front matter can't be read."""
    if note.fields is None:
        return [] if note.unreadable or note.has_front_matter else list(required)
    return [name for name in required if field_value(note.fields, name) is None]


def convention_causes(notes: Mapping[str, ParsedNote], required: Sequence[str]) -> dict[str, str]:
    """The cause for each note that lacks only such fields as more than 9 in 10 lack."""
    required = list(dict.fromkeys(required))
    missing = {path: missing_fields(note, required) for path, note in notes.items() if not note.unreadable}
    lacking = Counter(name for names in missing.values() for name in names)
    unused = [name for name in required if 10 * lacking[name] > 9 * len(missing)]
    if len(missing) < FEWEST_NOTES or not unused:
        return {}
    cause = convention_cause(unused)
    return {path: cause for path, names in missing.items() if names and set(names) <= set(unused)}
