"""Puts new gaps into topics, from the vectors that grouping has stored. A gap that has a topic never leaves it here."""

from collections.abc import Collection
from functools import lru_cache
from uuid import UUID

import numpy as np
from django.db import transaction
from django.db.models.functions import Least

from feedback.gaps.grouping.question_model import QuestionModel
from feedback.gaps.locking import lock_project
from feedback.gaps.models import Fingerprint, GapGroup
from feedback.topics.linkage import FOR_QUESTION_MODELS, FOR_SENTENCE_MODELS, gather
from feedback.topics.models import UNNAMED, Topic
from feedback.topics.upkeep import reset_subject
from kebivo.core.bulk import update_rows
from kebivo.core.models import Project
from kebivo.nlp.classifiers.languages import is_english
from kebivo.nlp.embeddings import Model, packed, unpacked

MOST_MEASURED = 1_000
MOST_WORDINGS = 5
MOST_ENGLISH_TOKENS = 60_000
"""A model of many languages has a vocabulary of twice as many, or more."""


@lru_cache(maxsize=4)
def _only_english(model: Model) -> frozenset[str] | None:
    """Its words, if it knows no other language."""
    words = frozenset(model.tokenizer.get_vocab())
    return words if len(words) < MOST_ENGLISH_TOKENS and {"because", "whether"} <= words else None


def _understands(model: Model, question: str) -> bool:
    """To an English model, any two German questions are on one topic: German."""
    words = _only_english(model)
    return model.can_read(question) and (words is None or is_english(question, words))


def _vectors_of(gap_ids: Collection[UUID], model: QuestionModel) -> dict[UUID, list[bytes]]:
    """Of each gap's first wordings, which say more of its subject than one does."""
    wordings = Fingerprint.objects.filter(group__in=gap_ids, model=model.name).order_by("pk")
    found: dict[UUID, list[bytes]] = {}
    for pk, question, vector in wordings.values_list("group", "question", "vector").iterator():
        if len(found.get(pk, ())) < MOST_WORDINGS and _understands(model.encoder, question):
            found.setdefault(pk, []).append(bytes(vector))
    return found


def _mean(vectors: list[bytes]) -> bytes:
    return packed(unpacked(vectors).mean(axis=0)) if vectors else b""


@transaction.atomic
def measure_topics(project: Project, topic_ids: list[UUID], model: QuestionModel) -> None:
    """Works their vectors out again, after a change of model or of their gaps."""
    lock_project(project.pk)
    topics = list(Topic.objects.select_for_update(no_key=True).filter(pk__in=topic_ids).order_by("pk"))
    for topic in topics:
        gap_ids = list(topic.gaps.filter(merged_into=None).order_by("pk").values_list("pk", flat=True))
        vectors = [each for some in _vectors_of(gap_ids[-MOST_MEASURED:], model).values() for each in some]
        topic.model, topic.vector = model.name, _mean(vectors)
        topic.size = len(vectors) + len(gap_ids[:-MOST_MEASURED]) if vectors else 0
    update_rows(topics, ["model", "vector", "size"])


@transaction.atomic
def place_gaps(project: Project, gap_ids: list[UUID], model: QuestionModel) -> None:
    """A question that the model doesn't understand gets a topic of its own."""
    lock_project(project.pk)
    locked = GapGroup.objects.select_for_update(no_key=True).filter(pk__in=gap_ids, topic=None).order_by("pk")
    gaps = list(locked.only("question", "topic"))
    vectors = _vectors_of([gap.pk for gap in gaps], model)
    for gap in gaps:
        reset_subject(gap)
    sets = _sets(project, [gap for gap in gaps if gap.pk in vectors], vectors, model)
    sets += [([], [gap]) for gap in gaps if gap.pk not in vectors]
    if not _lock_if_unchanged([topic for topics, _ in sets for topic in topics], joining=[t[1:] for t, _ in sets]):
        return  # a person has just changed one, so the next round starts afresh
    old, new = list[Topic](), list[Topic]()
    for topics, own in sets:
        topic = topics[0] if topics else Topic(project=project, model=model.name, name=own[0].subject or UNNAMED)
        (old if topics else new).append(topic)
        _take_in(topic, topics[1:], [each for gap in own for each in vectors.get(gap.pk, ())])
        for gap in own:
            gap.topic_id = topic.pk
    Topic.objects.bulk_create(new)
    update_rows(old, ["vector", "size", "is_name_due"])
    update_rows(gaps, ["topic", "subject", "subject_fit"])


def _sets(
    project: Project, gaps: list[GapGroup], vectors: dict[UUID, list[bytes]], model: QuestionModel
) -> list[tuple[list[Topic], list[GapGroup]]]:
    """The topics and new gaps that belong together. The first topic of each set is the one that keeps its id."""
    if not gaps:
        return []
    known = project.topics.filter(model=model.name, size__gt=0).only("project", "vector", "size", "is_kept")
    topics = list(known.order_by("-is_kept", "-size", "pk"))
    sets = gather(
        unpacked([topic.vector for topic in topics] + [_mean(vectors[gap.pk]) for gap in gaps]),
        [topic.size for topic in topics] + [len(vectors[gap.pk]) for gap in gaps],
        [topic.is_kept for topic in topics] + [False] * len(gaps),
        new=len(gaps),
        looseness=FOR_SENTENCE_MODELS if model.encoder is model.for_search else FOR_QUESTION_MODELS,
    )
    old = len(topics)
    return [
        ([topics[n] for n in rows if n < old], [gaps[n - old] for n in rows if n >= old]) for rows in map(sorted, sets)
    ]


def _lock_if_unchanged(topics: list[Topic], *, joining: list[list[Topic]]) -> bool:
    moving = GapGroup.objects.filter(topic__in=[topic for some in joining for topic in some])
    list(moving.select_for_update(no_key=True).order_by("pk").values_list("pk"))
    now = Topic.objects.select_for_update(no_key=True).filter(pk__in=[topic.pk for topic in topics]).order_by("pk")
    return set(now.values_list("pk", "size", "is_kept")) == {(each.pk, each.size, each.is_kept) for each in topics}


def _take_in(topic: Topic, others: list[Topic], vectors: list[bytes]) -> None:
    """The caller saves `topic`."""
    parts = [(each.vector, each.size) for each in (topic, *others) if each.size] + [(each, 1) for each in vectors]
    if parts:
        means, sizes = zip(*parts, strict=True)
        topic.vector, topic.size = packed(np.average(unpacked(means), axis=0, weights=sizes)), sum(sizes)
    topic.is_name_due = True
    if others:
        GapGroup.objects.filter(topic__in=others).update(topic=topic, subject_fit=Least("subject_fit", 0.0))
        gone = Topic.objects.filter(pk__in=[each.pk for each in others])
        gone.update(joined_into=topic, name=UNNAMED, is_name_due=False, vector=b"", size=0)
        Topic.objects.filter(joined_into__in=others).update(joined_into=topic)
