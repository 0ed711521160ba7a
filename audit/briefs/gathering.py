"""Reads what a brief says of each gap, as one person may see it, in as few queries for fifty gaps as for one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, TextField, Window
from django.db.models.functions import Cast, RowNumber

from feedback.coverage.models import GapVerdict
from feedback.gaps.deleted_notes import deleted_notes
from feedback.gaps.models import Fingerprint, GapGroup, GapWork, Report, work_of
from feedback.gaps.quoting import FOUND
from kebivo.core.blanking import REMOVED
from kebivo.core.models import User
from knowledge.formats.places import page_of
from knowledge.metadata import is_written_as_markdown
from knowledge.models import KnowledgeBase, Note, NoteText, Passage
from knowledge.note_pages import place_name
from knowledge.search.retrieval import stored_matches

MOST_WORDINGS = 5
MOST_REPORTS = 20
LONGEST_SECTION = 2_000
SPEAKERS = {"human_agent": "A person who took over the conversation said", "dispute": "A user objected"}


class Quoted(NamedTuple):
    note: Note
    passage: Passage

    @property
    def name(self) -> str:
        return place_name(str(self.note), self.passage.heading)


class Unverified(NamedTuple):
    speaker: str
    text: str
    reference: str = ""


@dataclass
class Item:
    gap: GapGroup
    work: GapWork | None
    """None for a closed gap."""
    note: Note | None = None
    """The work's, if the reader may open it."""
    deleted_note: str = ""
    """The path of the one by which it was routed."""
    quoted: Quoted | None = None
    """None too where the note has changed since."""
    place: str = ""
    """Of the quoted passage, like "line 12" or "page 3", where its note has lines or pages."""
    section: list[Passage] = field(default_factory=list)
    """That passage, with its nearest neighbours under the same heading. Alone it may be a line out of context."""
    is_section_cut: bool = False
    sources: list[Quoted] = field(default_factory=list)
    """For a draft. The quoted one comes first."""
    wordings: list[str] = field(default_factory=list)
    """Besides the gap's question. There is one more than is shown, where there are more."""
    reported_question: str = ""
    """A wording that an agent reported, where Kebivo didn't find them all in conversations."""
    answers: list[Unverified] = field(default_factory=list)


def gaps_named(ids: Sequence[UUID], user: User) -> tuple[list[GapGroup], bool]:
    """In that order, each merged one as the gap that it lives on in, and whether any was left out."""
    merged = {gap.pk: gap.survivor.pk for gap in GapGroup.objects.filter(pk__in=ids, merged_into__isnull=False)}
    wanted = list(dict.fromkeys(merged.get(pk, pk) for pk in ids))
    visible = GapGroup.objects.visible_to(user).select_related("work__note__team", "work__passage__cutting")
    found = visible.defer("work__passage__vector", "work__note__parsed", "work__note__leads").in_bulk(wanted)
    return [found[pk] for pk in wanted if pk in found], len(found) < len(wanted)


def gather(gaps: Sequence[GapGroup], user: User) -> list[Item]:
    items = {gap.pk: Item(gap, work_of(gap)) for gap in gaps}
    for pk, path in deleted_notes(items, user).items():
        items[pk].deleted_note = path
    _add_places(items, user)
    _add_wordings(items)
    _add_answers(items)
    return list(items.values())


def _add_places(items: dict[UUID, Item], user: User) -> None:
    related = _related_passages(items)
    note_ids = {item.work.note_id for item in items.values() if item.work}
    note_ids |= {each.note.pk for quotes in related.values() for each in quotes}
    visible = set(Note.objects.visible_to(user).filter(pk__in=note_ids - {None}).values_list("pk", flat=True))
    for pk, item in items.items():
        if (work := item.work) and work.note and work.note_id in visible:
            item.note = work.note
            if work.passage and work.passage.cutting.digest == work.note.content_id:
                item.quoted = Quoted(work.note, work.passage)
        found = [each for each in (item.quoted, *related.get(pk, ())) if each and each.note.pk in visible]
        item.sources = list(dict.fromkeys(found))
    _name_places([item for item in items.values() if item.quoted])
    _add_sections([(item, item.quoted.passage) for item in items.values() if item.quoted])


def _add_sections(quotes: list[tuple[Item, Passage]]) -> None:
    wanted, sections = Q(pk__in=[]), defaultdict(list)
    for _, passage in quotes:
        wanted |= Q(cutting=passage.cutting_id, heading=passage.heading)
    for each in Passage.objects.filter(wanted).defer("vector", "terms"):
        sections[each.cutting_id, each.heading].append(each)
    for item, passage in quotes:
        nearest = sorted(sections[passage.cutting_id, passage.heading], key=lambda each: abs(each.pk - passage.pk))
        lengths = accumulate(len(each.text) for each in nearest)
        fitting = [each for each, length in zip(nearest, lengths, strict=True) if length <= LONGEST_SECTION]
        item.section, item.is_section_cut = sorted(fitting, key=attrgetter("pk")), len(fitting) < len(nearest)


def _related_passages(items: dict[UUID, Item]) -> dict[UUID, list[Quoted]]:
    """Those that a worker held each question against, and found on its subject."""
    verdicts = GapVerdict.objects.filter(wording__group__in=items, wording__is_lead=True)
    by_base: dict[int, list[tuple[UUID, tuple[int, float, float | None]]]] = defaultdict(list)
    for base_id, group_id, hits in verdicts.values_list("knowledge_base", "wording__group", "passages"):
        by_base[base_id] += [(group_id, hit) for hit in hits]
    related = defaultdict(list)
    for base in KnowledgeBase.objects.filter(pk__in=by_base).only("pk"):
        matches = stored_matches(base, [hit for _, hit in by_base[base.pk]])
        on_topic = {(match.passage.pk, match.score): match for match in matches if match.is_on_topic}
        for group_id, (passage_id, score, _) in by_base[base.pk]:
            if match := on_topic.get((passage_id, score)):
                related[group_id].append(Quoted(match.note, match.passage))
    return related


def _name_places(items: list[Item]) -> None:
    """Nobody can look up a line of a PDF or of a wiki's page."""
    quotes = [(item, *item.quoted) for item in items if item.quoted]
    bases = KnowledgeBase.objects.filter(pk__in={note.knowledge_base_id for _, note, _ in quotes})
    of_pages = set(bases.filter(holds_pages=True).values_list("pk", flat=True))
    converted = {
        note.content_id
        for _, note, _ in quotes
        if not is_written_as_markdown(note.path, holds_pages=note.knowledge_base_id in of_pages)
    }
    texts = dict(NoteText.objects.filter(pk__in=converted).values_list("pk", "text"))
    for item, note, passage in quotes:
        if note.content_id in texts:
            item.place = page_of(texts[note.content_id], passage.line).name
        else:
            item.place = f"line {passage.line}"


def _add_wordings(items: dict[UUID, Item]) -> None:
    is_reported = Exists(Report.objects.filter(fingerprint=OuterRef("pk")).exclude(FOUND).exclude(question=REMOVED))
    wordings = Fingerprint.objects.filter(group__in=items).exclude(question=REMOVED).annotate(is_reported=is_reported)
    place = Window(RowNumber(), partition_by="group", order_by=["-is_lead", "-is_reported", "pk"])
    first = wordings.annotate(place=place).filter(place__lte=MOST_WORDINGS + 2).order_by("place")
    for group_id, question, was_reported in first.values_list("group", "question", "is_reported"):
        item = items[group_id]
        if question != item.gap.question:
            item.wordings.append(question)
        if was_reported and not item.reported_question:
            item.reported_question = question


def _add_answers(items: dict[UUID, Item]) -> None:
    has_answer = ~Q(correction="")
    for role in SPEAKERS:
        has_answer |= Q(said__contains=f'"{role}"')
    reports = Report.objects.filter(group__in=items).alias(said=Cast("turns", TextField())).filter(has_answer)
    place = Window(RowNumber(), partition_by="group", order_by=["-created_at", "-id"])
    latest = reports.annotate(place=place).filter(place__lte=MOST_REPORTS).order_by("place")
    for report in latest.only("group", "correction", "source_reference", "turns"):
        answers = items[report.group_id].answers  # type: ignore[index]
        for answer in _answers_in(report):
            if all(answer.text != each.text for each in answers):
                answers.append(answer)


def _answers_in(report: Report) -> Iterator[Unverified]:
    if report.correction:
        yield Unverified("Submitted as a correction", report.correction, report.source_reference)
    for turn in report.turns:
        if turn["role"] in SPEAKERS and turn["text"].strip():
            yield Unverified(SPEAKERS[turn["role"]], turn["text"])
