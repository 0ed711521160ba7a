"""Gives each gap its own best name for its topic, and the topic the best of those. Only single words are embedded."""

from functools import lru_cache
from uuid import UUID

from django.db import transaction

from feedback.gaps.grouping.question_model import QuestionModel
from feedback.gaps.locking import lock_project
from feedback.gaps.models import Fingerprint, GapGroup
from feedback.topics.models import Topic
from feedback.topics.names import name_among
from feedback.topics.phrases import subjects_of, words_of
from kebivo.core.blanking import REMOVED
from kebivo.core.bulk import update_rows
from kebivo.core.models import Project
from kebivo.nlp.embeddings import Model, Vectors, unpacked

SAMPLE = 30
"""A topic is named after its first gaps, so its name settles as it grows."""
MOST_WORDS_KEPT = 20_000


@lru_cache(maxsize=2)
def _known_words(model: Model) -> dict[str, Vectors]:
    return {}


def _word_vectors(words: set[str], model: Model) -> dict[str, Vectors]:
    if len(known := _known_words(model)) > MOST_WORDS_KEPT:
        known.clear()
    new = sorted(words - known.keys())
    known.update(zip(new, model.embed(new), strict=True))
    return known


def name_topics(project: Project, topic_ids: list[UUID], model: QuestionModel) -> None:
    as_read = set(Topic.objects.filter(pk__in=topic_ids).values_list("pk", "model", "size"))
    changed = _with_better_subjects(topic_ids, model.for_search)
    with transaction.atomic():
        lock_project(project.pk)
        locked = GapGroup.objects.select_for_update(no_key=True).filter(pk__in=[gap.pk for gap in changed])
        questions = dict(locked.order_by("pk").values_list("pk", "question"))  # one may have been erased meanwhile
        update_rows([gap for gap in changed if questions[gap.pk] == gap.question], ["subject", "subject_fit"])
        topics = Topic.objects.select_for_update(no_key=True).filter(pk__in=topic_ids).order_by("pk")
        done = [row[0] for row in topics.values_list("pk", "model", "size") if row in as_read]
        Topic.objects.filter(pk__in=topic_ids).update(name=name_among(GapGroup.objects.all()))
        Topic.objects.filter(pk__in=done).update(is_name_due=False)


def _with_better_subjects(topic_ids: list[UUID], model: Model) -> list[GapGroup]:
    """Of each topic's first gaps, and of those that have only a plain subject."""
    live = GapGroup.objects.filter(merged_into=None).exclude(question=REMOVED)
    live = live.only("question", "topic", "subject", "subject_fit")
    samples = {pk: list(live.filter(topic=pk).order_by("pk")[:SAMPLE]) for pk in topic_ids}
    sampled = {gap.pk for sample in samples.values() for gap in sample}
    members = {pk: list(sample) for pk, sample in samples.items()}
    for gap in live.filter(topic__in=topic_ids, subject_fit__lte=0):
        if gap.topic_id and gap.pk not in sampled:
            members[gap.topic_id].append(gap)
    leads = Fingerprint.objects.filter(group__in=sampled, is_lead=True, search_model=model.name)
    vectors = dict(leads.values_list("group", "search_vector"))
    words = _word_vectors(words_of(gap.question for gaps in members.values() for gap in gaps), model)
    changed = []
    for pk, gaps in members.items():
        if not (sample := [gap.question for gap in samples[pk]]):
            continue
        stored = [vectors[gap.pk] for gap in samples[pk] if gap.pk in vectors]
        meaning = (unpacked(stored) if stored else model.embed(sample)).mean(axis=0)
        subjects = subjects_of(
            [gap.question for gap in gaps], sample=sample, meaning=meaning, vector_of=words.__getitem__
        )
        for gap, subject in zip(gaps, subjects, strict=True):
            if (gap.subject, gap.subject_fit) != subject:
                gap.subject, gap.subject_fit = subject
                changed.append(gap)
    return changed
