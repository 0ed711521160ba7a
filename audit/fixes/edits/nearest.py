"""Picks the open gaps nearest to each edited note. One search of today's notes serves all the edits that wait."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import islice
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from audit.fixes.edits.limits import MOST_FOR_A_NOTE, MOST_SEARCHED
from audit.fixes.edits.lines import body_of, is_in
from audit.fixes.edits.texts import bodies_of_removed_notes, changed_lines_in
from audit.models import NoteEdit, Recheck
from feedback.gaps.models import MOST_ASKED, Fingerprint, GapGroup
from kebivo.core.blanking import REMOVED
from kebivo.nlp.embeddings import Model, Vectors, unpacked
from knowledge.models import EarlierText, KnowledgeBase, Note
from knowledge.search.chunking import stored_text_of
from knowledge.search.questions import LONGEST_QUERY, vectors_of
from knowledge.search.retrieval import Match, Question, search

AT_ONCE = 200


def pick_gaps(knowledge_base: KnowledgeBase, edits: QuerySet[NoteEdit], model: Model | None) -> None:
    waiting, removed = list(edits), bodies_of_removed_notes(knowledge_base.pk)
    changed: dict[str, Note] = {}
    for edit in waiting:
        note = knowledge_base.notes.filter(path=edit.path).first()
        if note is None:
            _unless_edited_again(edit).delete()
        elif _says_something_else(note, edit, removed):
            changed[edit.path] = note
        else:
            _unless_edited_again(edit).update(earlier_text_id=None)
    if not changed:
        return
    gaps, is_partial = _open_gaps(knowledge_base, changed.values())
    nearest = _nearest(knowledge_base, gaps, changed, model)
    for edit in waiting:
        if edit.path in changed:
            _start(edit, nearest.get(edit.path, []), is_partial=is_partial)


def _open_gaps(knowledge_base: KnowledgeBase, notes: Iterable[Note]) -> tuple[dict[UUID, str], bool]:
    """Their questions, and whether some were left out. Past the limit, those known to be about the notes are added."""
    gaps = GapGroup.objects.unfinished().filter(
        project__is_active=True, project__knowledge__knowledge_base=knowledge_base
    )
    ranked = gaps.exclude(question=REMOVED).order_by(*MOST_ASKED).values_list("pk", "question")
    most_asked = list(ranked[: MOST_SEARCHED + 1])
    if len(most_asked) <= MOST_SEARCHED:
        return dict(most_asked), False
    about = ranked.filter(work__note__in=[note.pk for note in islice(notes, MOST_SEARCHED)])
    return dict([*most_asked[:-1], *about[:MOST_SEARCHED]]), True


def _questions(gaps: dict[UUID, str], model: Model | None) -> list[Question]:
    """Only those without a stored vector are embedded."""
    leads = Fingerprint.objects.filter(group__in=list(gaps), is_lead=True, search_model=model.name if model else "")
    stored = leads.exclude(search_vector=b"").values_list("group", "search_vector") if model else ()
    vectors: dict[UUID, Vectors | None] = {pk: unpacked([bytes(vector)])[0] for pk, vector in stored}
    new = {pk: question[:LONGEST_QUERY] for pk, question in gaps.items() if pk not in vectors}
    vectors.update(zip(new, vectors_of(list(new.values()), model), strict=True))
    return [Question(question, vectors[pk]) for pk, question in gaps.items()]


def _unless_edited_again(edit: NoteEdit) -> QuerySet[NoteEdit]:
    return NoteEdit.objects.filter(pk=edit.pk, noticed_at=edit.noticed_at)


def _says_something_else(note: Note, edit: NoteEdit, removed: set[int]) -> bool:
    earlier = EarlierText.objects.filter(pk=edit.earlier_text_id or 0).values_list("text", flat=True).first()
    body = body_of(stored_text_of(note))
    if earlier is None or not body:
        return False
    return body != body_of(earlier) if earlier else hash(tuple(body)) not in removed


def _nearest(
    knowledge_base: KnowledgeBase, gaps: dict[UUID, str], changed: dict[str, Note], model: Model | None
) -> dict[str, list[UUID]]:
    """For each note, those near its changed lines come first, and then the most asked. A gap goes to one note."""
    new_lines = cache(lambda path: changed_lines_in(changed[path]))

    def is_at_change(match: Match) -> bool:
        return any(is_in(line, match.passage.text) for line in new_lines(match.note.path))

    near_change, near_note = defaultdict(list), defaultdict(list)
    ids = iter(gaps)
    while some := list(islice(ids, AT_ONCE)):
        questions = _questions({pk: gaps[pk] for pk in some}, model)
        for pk, matches in zip(some, search(knowledge_base, questions, model=model.name if model else ""), strict=True):
            edited = [each for each in matches if each.note.path in changed and (each.is_close or each is matches[0])]
            if match := next(filter(is_at_change, edited), None):
                near_change[match.note.path].append(pk)
            elif edited and edited[0] is matches[0] and edited[0].is_close:
                near_note[edited[0].note.path].append(pk)
    return {path: near_change[path] + near_note[path] for path in changed}


@transaction.atomic
def _start(edit: NoteEdit, group_ids: list[UUID], *, is_partial: bool) -> None:
    if not _unless_edited_again(edit).update(earlier_text_id=None, changed_at=timezone.now(), is_partial=is_partial):
        return
    edit.rechecks.all().delete()
    Recheck.objects.bulk_create(
        Recheck(edit=edit, group_id=pk, stage=Recheck.Stage.READING if place < MOST_FOR_A_NOTE else Recheck.Stage.LEFT)
        for place, pk in enumerate(group_ids)
    )
