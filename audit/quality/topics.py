"""Holds questions against the middle of each topic's wordings.

A topic begins with a miss, often after questions like it were answered. So when topics change, all questions that
still have their vector are held against them again.
"""

import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from functools import cache, partial
from typing import TYPE_CHECKING
from uuid import UUID

from django.conf import settings
from django.db.models import Count, Exists, Max, OuterRef, Q
from django.utils import timezone

from audit.conversations.turns import key_of
from audit.models import CountedQuestion, QuestionText, TopicsSeen
from audit.quality.sums import recounting
from feedback.gaps.models import Fingerprint
from feedback.topics.models import Topic
from kebivo.core.models import Project

if TYPE_CHECKING:
    from audit.quality.middles import Middles

BATCH = 2_000
RESTS = 50
"""So many times as long as a pass took, so that a busy project spends little of the worker on it."""


class Topics:
    def __init__(self, model: str) -> None:
        self.model = model
        self._middles_of = cache(partial(_middles, model=model))

    def nearest(self, texts: Sequence[QuestionText]) -> dict[int, UUID]:
        """By question, for those that have a topic."""
        from kebivo.nlp.embeddings import unpacked

        found = {}
        for each in texts:
            is_comparable = self.model and each.model == self.model and each.question.project_id
            middles = self._middles_of(each.question.project_id) if is_comparable else None
            if middles and (topic_id := middles.nearest(unpacked([each.vector])[0])):
                found[each.pk] = topic_id
        return found


def _middles(project_id: UUID, model: str) -> "Middles | None":
    from audit.quality.middles import Middles
    from kebivo.nlp.embeddings import unpacked

    wordings = Fingerprint.objects.filter(project=project_id, search_model=model, group__topic__isnull=False)
    by_topic = defaultdict(list)
    for topic_id, vector in wordings.order_by("pk").values_list("group__topic", "search_vector").iterator():
        if vector:
            by_topic[topic_id].append(vector)
    return Middles({pk: unpacked(vectors) for pk, vectors in by_topic.items()}) if by_topic else None


def _stamp(project_id: UUID) -> str:
    topics = Topic.objects.filter(project=project_id, joined_into=None).order_by("pk").values_list("pk", "size")
    wordings = Fingerprint.objects.filter(project=project_id, search_model=settings.EMBEDDING_MODEL)
    return key_of(list(topics), wordings.aggregate(Count("pk"), Max("pk"))).hex()


def changed_projects(*, at_once: bool = False) -> dict[UUID, str]:
    """Each with the stamp of its topics as they are now."""
    projects = Project.objects.filter(Exists(Topic.objects.filter(project=OuterRef("pk"))))
    seen = TopicsSeen.objects.filter(project=OuterRef("pk"))
    if not at_once:
        projects = projects.filter(~Q(Exists(seen.filter(rests_until__gt=timezone.now()))))
    stamps = projects.annotate(stamp=seen.values("stamp")).values_list("pk", "stamp")
    return {pk: stamp for pk, earlier in stamps if (stamp := _stamp(pk)) != earlier}


def follow_topics(*, at_once: bool = False) -> None:
    for project_id, stamp in changed_projects(at_once=at_once).items():
        began, topics, done = time.monotonic(), Topics(settings.EMBEDDING_MODEL), 0
        texts = QuestionText.objects.filter(question__project=project_id, model=topics.model).exclude(model="")
        texts = texts.select_related("question").only("model", "vector", "question__project", "question__topic")
        while batch := list(texts.filter(pk__gt=done).order_by("pk")[:BATCH]):
            found, done = topics.nearest(batch), batch[-1].pk
            if moved := [each.pk for each in batch if found.get(each.pk) != each.question.topic_id]:
                with recounting() as recount:
                    for row in recount.edit(CountedQuestion.objects.filter(pk__in=moved)):
                        row.topic_id = found.get(row.pk)
        rests_until = timezone.now() + timedelta(seconds=RESTS * (time.monotonic() - began))
        TopicsSeen.objects.update_or_create(
            project_id=project_id, defaults={"stamp": stamp, "rests_until": rests_until}
        )
