"""Finds what the notes say about each picked question. It uses the sentence model, so it runs in a worker."""

from collections import defaultdict
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from audit.models import SpotCheck
from kebivo.core.llm.embeddings import workers_model
from knowledge.models import KnowledgeBase, knowledge_base_for, text_digest
from knowledge.search.readiness import finish_reading

BATCH = 100
OF_A_REPLY = 600
UNTIL_NOTES_ARE_READ = timedelta(minutes=10)


def unsearched() -> QuerySet[SpotCheck]:
    return SpotCheck.objects.waiting().filter(passages__isnull=True, search_at__lte=timezone.now())


def find_passages() -> None:
    due = list(unsearched().select_related("question").order_by("-sample__week", "lot")[:BATCH])
    # Put off first, so that notes that can't be searched hold up no others.
    SpotCheck.objects.filter(pk__in=[each.pk for each in due]).update(search_at=timezone.now() + UNTIL_NOTES_ARE_READ)
    by_project = defaultdict[UUID | None, list[SpotCheck]](list)
    for check in due:
        by_project[check.question.project_id].append(check)
    for project_id, checks in by_project.items():
        knowledge_base = knowledge_base_for(project_id) if project_id else None
        for check, found in zip(checks, _search(knowledge_base, checks) if knowledge_base else (), strict=False):
            SpotCheck.objects.with_text().filter(pk=check.pk).update(passages=found)


def _search(knowledge_base: KnowledgeBase, checks: list[SpotCheck]) -> list[list[dict[str, Any]]]:
    """With the reply, for what that claims, and by the question alone, which a wrong reply can't lead astray."""
    from knowledge.search.retrieval import Question, search

    model = workers_model()
    if not finish_reading(knowledge_base, model):
        return []
    texts = [text for each in checks for text in (each.asked, f"{each.asked}\n{each.reply[:OF_A_REPLY]}")]
    readable = [text for text in texts if model and model.can_read(text)]
    vectors = dict(zip(readable, model.embed(readable), strict=True)) if model and readable else {}
    questions = [Question(text, vectors.get(text)) for text in texts]
    found = search(knowledge_base, questions, model=model.name if model else "", most=1)
    return [
        [
            {
                "path": match.note.path,
                "digest": text_digest(match.note.content_id),
                "line": match.passage.line,
                "heading": match.passage.heading,
                "text": match.passage.quoted,
            }
            for match in {each.passage.pk: each for each in (*with_reply, *alone) if each.is_close}.values()
        ]
        for alone, with_reply in zip(found[::2], found[1::2], strict=True)
    ]
