"""Where a gap might be fixed, and why it probably came up."""

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from django.db.models import Q

from audit.findings.causes import LACKING
from audit.findings.kinds import WRONG_ANSWER
from audit.models import Finding
from feedback.coverage.gaps import verdict_on
from feedback.gaps.models import EventType, GapGroup
from knowledge.metadata import is_written_as_markdown
from knowledge.models import KnowledgeBase, NoteText, path_list
from knowledge.originals import Spot, spot_in
from knowledge.search.readiness import stamp_of
from knowledge.search.retrieval import Match, closest_passages, stored_matches

CONFLICT = "conflicting_notes"
MOST_FINDINGS = 300
CAUSES = {
    "uncovered": ("No note covers this", "Write the answer down, in a new note or in the closest one."),
    "stale": ("The note is stale", "Check what it says, and bring it up to date."),
    "conflict": ("Notes disagree", "Decide which is right, and change the other."),
    "missed": (
        "A fresh note covers it, and the agent missed it",
        "Check that it answers the question in words that people use, and that the agent can read it.",
    ),
    "disputed": (
        "A user disputes what the note says",
        "Check the note against the correction, and change what is wrong.",
    ),
}


class Place(NamedTuple):
    match: Match
    findings: list[Finding]


def matches_for(group: GapGroup, knowledge_base: KnowledgeBase) -> list[Match]:
    leads = group.fingerprints.filter(is_lead=True).values_list("search_model", "search_vector")
    model, vector = leads.first() or ("", b"")
    return closest_passages(knowledge_base, group.question, model=model, vector=bytes(vector))


class Standing(NamedTuple):
    """What a worker has said of a gap, as far as it holds for today's notes."""

    verdict: str = ""
    """Empty where there is none."""
    tier: str = ""
    cause: str = ""
    matches: Sequence[Match] = ()


def standing_of(group: GapGroup, knowledge_base: KnowledgeBase) -> Standing:
    if (row := verdict_on(group, knowledge_base)) is None:
        return Standing()
    if row.verdict != "covered" and row.stamp != stamp_of(knowledge_base):  # the answer may have been written since
        return Standing()
    matches = stored_matches(knowledge_base, row.passages)
    if row.verdict == "covered":
        if not matches or matches[0].passage.pk != row.passages[0][0]:
            return Standing()
        matches[0] = matches[0]._replace(is_on_topic=True)
    return Standing(row.verdict, row.tier, row.cause, matches)


def places_for(group: GapGroup, knowledge_base: KnowledgeBase, standing: Standing | None = None) -> list[Place]:
    """Until a worker has chosen them, the closest by stored vectors."""
    if not (matches := (standing and standing.matches) or matches_for(group, knowledge_base)):
        return []
    about = reduce(or_, (Q(paths__contains=path_list(match.note.path)) for match in matches))
    listed = Finding.objects.listed().filter(about, knowledge_base=knowledge_base)
    findings = list(listed.exclude(cause__startswith=LACKING).order_by("-weight")[:MOST_FINDINGS])
    return [Place(match, [each for each in findings if _concerns(each, match)]) for match in matches]


def _concerns(finding: Finding, match: Match) -> bool:
    """A wrong answer or a conflict is about one passage of a note, however long that is."""
    path, passage = match.note.path, match.passage
    if path_list(path) not in finding.paths:
        return False
    if finding.code == WRONG_ANSWER:
        quotes = [finding.places[0] | {"text": finding.details.get("note", "")}]
    elif finding.code == CONFLICT:
        quotes = finding.details.get("quotes", ())
    else:
        return True
    # A table's row is quoted in other words, so its line counts too.
    lines, text = range(passage.line, passage.line + passage.text.count("\n") + 1), " ".join(passage.text.split())
    own = ((" ".join(quote["text"].split()), quote.get("line")) for quote in quotes if quote["path"] == path)
    return any((quoted and quoted in text) or line in lines for quoted, line in own)


def spot_of(match: Match, knowledge_base: KnowledgeBase) -> Spot:
    note, line = match.note, match.passage.line
    if is_written_as_markdown(note.path, holds_pages=knowledge_base.holds_pages):
        return Spot(f"line {line}", note.address)
    text = NoteText.objects.filter(pk=note.content_id).values_list("text", flat=True).first() or ""
    return spot_in(note.path, text, line, address=note.address)


def likely_cause(places: list[Place], verdict: str = "") -> str | None:
    """None where nobody can tell. Closeness alone never says whether a note has the answer."""
    by_verdict = {"covered": "missed", "uncovered": "uncovered"}.get(verdict)
    if not (places and places[0].match.is_on_topic):
        return by_verdict
    if any(each.code == CONFLICT for match, findings in places if match.is_on_topic for each in findings):
        return "conflict"
    if places[0].match.note.is_stale:
        return "stale"
    return by_verdict


def cause_of(group: GapGroup, places: list[Place], verdict: str, *, is_answered: bool) -> str | None:
    """The agent isn't blamed for repeating a note that a user disputes, nor for a question that it answers now."""
    cause = likely_cause(places, verdict)
    if group.event_type == EventType.CORRECTION and places and places[0].match.is_on_topic:
        cause = cause if cause in ("conflict", "stale") else "disputed"
    return None if is_answered and cause not in ("conflict", "stale") else cause
