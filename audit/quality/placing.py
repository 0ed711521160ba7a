"""Gives each question its closest note and its topic, from its words alone.

The risk is bias. A miss has a gap, with a team and a topic, and an answered question has none. So no question is
placed by its gap, and nothing here looks at an outcome.
"""

import time
from datetime import timedelta
from itertools import groupby
from typing import TYPE_CHECKING
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from audit.models import CountedQuestion, QuestionText
from audit.quality.owners import Owners
from audit.quality.sums import recounting
from audit.quality.topics import Topics, follow_topics
from feedback.gaps.closest_notes import search_notes
from kebivo.core.bulk import update_rows
from kebivo.core.llm.embeddings import workers_model
from knowledge.models import KnowledgeBase

if TYPE_CHECKING:
    from kebivo.nlp.embeddings import Model, Vectors

BATCH = 200
TURN_SECONDS = 3
"""New reports wait for the same worker."""
UNTIL_NOTES_ARE_READ = timedelta(minutes=2)
UNTIL_THERE_IS_A_MODEL = timedelta(minutes=30)


def due_questions() -> QuerySet[QuestionText]:
    return QuestionText.objects.filter(due_at__lte=timezone.now())


def place_due(*, seconds: float = TURN_SECONDS) -> None:
    deadline, model = time.monotonic() + seconds, workers_model()
    topics = Topics(model.name if model else "")
    due = due_questions().select_related("question").order_by("due_at")
    while time.monotonic() < deadline and (texts := list(due[:BATCH])):
        vectors = _embed(texts, model)
        texts.sort(key=lambda each: each.question.knowledge_base_id or 0)
        paths: dict[int, str] = {}
        for base_id, some in groupby(texts, key=lambda each: each.question.knowledge_base_id):
            paths |= _closest_notes(base_id, list(some), model, vectors)
        with transaction.atomic():
            _place(texts, paths, topics.nearest(texts))
            _let_go(texts, paths, is_model_missing=bool(settings.EMBEDDING_MODEL) and model is None)


def place_all() -> None:
    """For a command, which may have no worker beside it. Call it once the notes are read and the topics gathered."""
    QuestionText.objects.exclude(due_at=None).update(due_at=timezone.now())
    place_due(seconds=float("inf"))
    follow_topics(at_once=True)


def _embed(texts: list[QuestionText], model: "Model | None") -> "dict[str, Vectors]":
    """By text. One that was put off keeps its vector."""
    from kebivo.nlp.embeddings import packed, unpacked

    if model is None:
        return {}
    vectors = {each.text: unpacked([each.vector])[0] for each in texts if each.model == model.name}
    if new := list({each.text for each in texts if each.text not in vectors and model.can_read(each.text)}):
        vectors.update(zip(new, model.embed(new), strict=True))
    for each in texts:
        if each.text in vectors:
            each.model, each.vector = model.name, packed(vectors[each.text])
    return vectors


def _closest_notes(
    base_id: int | None, texts: list[QuestionText], model: "Model | None", vectors: "dict[str, Vectors]"
) -> dict[int, str]:
    """By question. It is empty while the notes can't be searched."""
    base = KnowledgeBase.objects.filter(pk=base_id).first() if base_id else None
    if base is None:
        return {each.pk: "" for each in texts}
    known = {} if model else {each.pk: path for each in texts if (path := each.question.note_path) is not None}
    subjects = {each.text: each.text for each in texts if each.pk not in known}
    found = search_notes(base, subjects, model, vectors).paths
    return known | {each.pk: found[each.text] for each in texts if each.text in found}


def _place(texts: list[QuestionText], paths: dict[int, str], topics: dict[int, UUID]) -> None:
    with recounting() as recount:
        owners = Owners()
        for row in recount.edit(CountedQuestion.objects.filter(pk__in=[each.pk for each in texts])):
            row.note_path, row.topic_id = paths.get(row.pk, row.note_path), topics.get(row.pk)
            row.team_id = owners.of_question(row)


def _let_go(texts: list[QuestionText], paths: dict[int, str], *, is_model_missing: bool) -> None:
    """The words go as soon as nothing more can be learnt from them."""
    now = timezone.now()
    for each in texts:
        if each.pk not in paths:
            each.due_at = now + UNTIL_NOTES_ARE_READ
        elif is_model_missing:
            each.due_at = now + UNTIL_THERE_IS_A_MODEL
        else:
            each.text, each.due_at = "", None
    update_rows(texts, ["text", "due_at", "model", "vector"])
