"""Where a gap might be fixed, why it probably came up, and so what work it needs. Nothing else decides that."""

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from django.db.models import Q

from audit.findings.causes import LACKING
from audit.findings.kinds import WRONG_ANSWER
from audit.fixes.mending import Mending
from audit.models import Finding
from feedback.coverage.gaps import verdict_on
from feedback.coverage.models import GapVerdict
from feedback.gaps.models import Cause, Denial, EventType, GapGroup, Work
from feedback.gaps.models.work import WORK_FOR
from knowledge.metadata import is_written_as_markdown
from knowledge.models import KnowledgeBase, NoteText, path_list, text_digest
from knowledge.originals import Spot, spot_in
from knowledge.search.chunking import uncut
from knowledge.search.readiness import stamp_of
from knowledge.search.retrieval import Match, closest_passages, stored_matches

CONFLICT = "conflicting_notes"
MOST_FINDINGS = 300
ADVICE = {
    Cause.UNCOVERED: "If the answer really is missing, write it in the closest note or in a new one.",
    Cause.DENIED: "Write the answer down, in a new note or in the closest one.",
    Cause.STALE: "Check what it says, and bring it up to date.",
    Cause.CONFLICT: "Decide which is right, and change the other. The note's page lists the conflict.",
    Cause.MISSED: "Check that it answers the question in words that people use, and that the agent can read it.",
    Cause.DISPUTED: "Check the note against what was said, and change what is wrong.",
    Cause.EDITED: "Check that the agent answers it now.",
    Cause.UNSURE: "Read it for yourself, and add what is missing.",
}
"""On a gap's page and in a brief."""
CAUSES = {cause.value: (cause.label, advice, WORK_FOR.get(cause, Work.LOOK)) for cause, advice in ADVICE.items()}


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


def is_being_read(knowledge_base: KnowledgeBase) -> bool:
    return not knowledge_base.indexed_at or uncut("").filter(knowledge_base=knowledge_base).exists()


def standing_of(group: GapGroup, knowledge_base: KnowledgeBase) -> Standing:
    row = verdict_on(group, knowledge_base)
    return standing_from(row, knowledge_base, stamp_of(knowledge_base)) if row else Standing()


def standing_from(row: GapVerdict, knowledge_base: KnowledgeBase, stamp: str) -> Standing:
    """`stamp` is of today's notes."""
    if row.verdict != "covered" and row.stamp != stamp:  # the answer may have been written since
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
    return [place_of(match, findings) for match in matches]


def place_of(match: Match, findings: list[Finding]) -> Place:
    return Place(match, [each for each in findings if _concerns(each, match)])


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


def _in_conflict(places: list[Place]) -> Match | None:
    on_topic = (place for place in places if place.match.is_on_topic)
    return next((match for match, findings in on_topic if any(each.code == CONFLICT for each in findings)), None)


def likely_cause(places: list[Place], verdict: str = "") -> Cause | None:
    """None where nobody can tell. Closeness alone never says whether a note has the answer."""
    by_verdict = {"covered": Cause.MISSED, "uncovered": Cause.UNCOVERED}.get(verdict)
    if not (places and places[0].match.is_on_topic):
        return by_verdict
    if _in_conflict(places):
        return Cause.CONFLICT
    if places[0].match.note.is_stale and verdict != "uncovered":  # a new date wouldn't add what the note lacks
        return Cause.STALE
    return by_verdict


def denial_holds(denial: Denial | None, places: list[Place], verdict: str) -> bool:
    """Until its note changes, or the answer turns up in a text that wasn't among the closest then."""
    if denial is None or text_digest(denial.note.content_id) != denial.digests[0]:
        return False
    return not (verdict == "covered" and places and text_digest(places[0].match.note.content_id) not in denial.digests)


def cause_of(
    group: GapGroup, places: list[Place], verdict: str, mending: Mending, denial: Denial | None = None
) -> Cause | None:
    """The agent isn't blamed for a disputed or deleted note, an answer written since, or what it answers now."""
    if not mending.is_answered and denial_holds(denial, places, verdict):
        return Cause.DENIED
    cause = likely_cause(places, verdict)
    if cause in (Cause.CONFLICT, Cause.STALE):
        return cause
    if mending.is_answered:
        return None
    is_disputed = group.event_type == EventType.CORRECTION and places and places[0].match.is_on_topic
    if is_disputed:
        return Cause.DISPUTED
    if cause == Cause.MISSED and mending.is_edited:
        return Cause.EDITED
    return None if cause == Cause.MISSED and mending.has_lost_its_note else cause


class Diagnosis(NamedTuple):
    cause: Cause
    match: Match | None = None
    """The passage to change or to read. None where no note is on the gap's subject."""
    closest: str = ""
    awaits_verdict: bool = False
    """It had one, of earlier notes."""

    @property
    def work(self) -> Work:
        return WORK_FOR.get(self.cause, Work.LOOK)


def diagnose(
    group: GapGroup, places: list[Place], verdict: str, mending: Mending, denial: Denial | None = None
) -> Diagnosis:
    doubt = Cause.ANSWERED if mending.is_answered else Cause.UNSURE if verdict else Cause.UNCHECKED
    cause = cause_of(group, places, verdict, mending, denial) or doubt
    if cause == Cause.CONFLICT:
        return Diagnosis(cause, _in_conflict(places))
    closest = places[0].match if places else None
    is_worth_a_look = closest and closest.is_close and cause not in WORK_FOR  # as close as routing asks
    return Diagnosis(cause, closest if closest and (closest.is_on_topic or is_worth_a_look) else None)
