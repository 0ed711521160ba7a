"""Keeps a verdict for each of the most-asked open gaps, so that their pages run no model."""

import hashlib
import time
from contextlib import suppress
from datetime import timedelta
from typing import TYPE_CHECKING, NamedTuple
from uuid import UUID

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from feedback.coverage.models import GapVerdict
from feedback.gaps.grouping.reports import pending_reports
from feedback.gaps.models import UNFINISHED, Fingerprint, GapGroup, GapWork
from kebivo.core.blanking import REMOVED
from kebivo.core.llm.embeddings import model_problem, why_ranker_is_off
from kebivo.core.llm.uses import is_judge_on_for
from knowledge.coverage import VERSION
from knowledge.models import KnowledgeBase
from knowledge.search.readiness import is_searchable, stamp_of

if TYPE_CHECKING:
    from knowledge.coverage.verdicts import Coverage, Readers
    from knowledge.search.stored_library import StoredLibrary

MOST_GAPS = 1_000
"""Of each project and status. Each takes most of a second."""
RETRY_AFTER = timedelta(minutes=30)
WAITS_FOR_A_MODEL = 60


class _Basis(NamedTuple):
    knowledge_base: KnowledgeBase
    stamp: str
    readers: str


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:32]


def why_gaps_go_unjudged() -> str:
    """Empty if they are judged."""
    return "" if is_judge_on_for("notes") else why_ranker_is_off()


def _basis_of(knowledge_base: KnowledgeBase) -> _Basis:
    judge = settings.LLM_MODEL if is_judge_on_for("notes") else ""
    readers = _digest((VERSION, settings.EMBEDDING_MODEL, settings.RERANK_MODEL, judge))
    return _Basis(knowledge_base, stamp_of(knowledge_base), readers)


def _standing(basis: _Basis) -> QuerySet[GapVerdict]:
    """Verdicts that hold for as long as a search gives the same passages."""
    now = timezone.now()
    is_settled = Q(failed_at=None) | Q(failed_at__range=(now - RETRY_AFTER, now))
    return GapVerdict.objects.filter(is_settled, knowledge_base=basis.knowledge_base, readers=basis.readers)


def pressing_wordings(project_id: UUID) -> Q:
    """Those of its most-asked open gaps, and of the gaps at the top of a long backlog's Write next."""
    best = GapWork.objects.filter(group__project=project_id, group__is_unfinished=True, priority__gt=0)
    pressing = Q(group__in=best.order_by("-priority").values("pk")[:MOST_GAPS])
    for status in UNFINISHED:  # apart, so that each is read off an index
        gaps = GapGroup.objects.filter(project=project_id, status=status).order_by("-occurrence_count", "-id")
        pressing |= Q(group__in=gaps.values("pk")[:MOST_GAPS])
    return pressing


def _due(basis: _Basis) -> QuerySet[Fingerprint]:
    pressing = Q(pk__in=[])
    for project_id in basis.knowledge_base.project_links.values_list("project", flat=True):
        pressing |= pressing_wordings(project_id)
    wordings = Fingerprint.objects.filter(pressing, is_lead=True).exclude(question=REMOVED)
    return wordings.exclude(pk__in=_standing(basis).filter(stamp=basis.stamp).values("pk"))


def due_bases() -> list[KnowledgeBase]:
    """New reports are grouped and routed first, as both want the same cores."""
    if why_gaps_go_unjudged() or pending_reports().exists():
        return []
    model = "" if model_problem() else settings.EMBEDDING_MODEL
    bases = KnowledgeBase.objects.filter(project_links__isnull=False).defer("source_token").distinct()
    return [base for base in bases if _due(_basis_of(base)).exists() and is_searchable(base, model)]


def judge_gaps() -> None:
    from feedback.coverage.working import AT_ONCE, SECONDS, read_the_rest
    from knowledge.coverage.readers import open_readers
    from knowledge.search.stored_library import StoredLibrary

    for knowledge_base in due_bases():
        model, readers = open_readers(is_dry=False, patience=WAITS_FOR_A_MODEL)
        if not read_the_rest(knowledge_base, model):
            continue
        basis, library = _basis_of(knowledge_base), StoredLibrary(knowledge_base, model)
        waiting = _due(basis).alias(is_known=Q(verdict__isnull=False)).only("question")
        wordings: list[Fingerprint] = list(waiting.order_by("is_known", "-group__occurrence_count", "-pk"))
        deadline = time.monotonic() + SECONDS
        for start in range(0, len(wordings), AT_ONCE):
            _judge(wordings[start : start + AT_ONCE], basis, library, readers)
            if time.monotonic() > deadline:
                break


def _judge(wordings: list[Fingerprint], basis: _Basis, library: "StoredLibrary", readers: "Readers") -> None:
    from feedback.coverage.working import verdicts_on
    from knowledge.coverage.verdicts import CANDIDATES
    from knowledge.search.reranking import RERANKED

    found = dict(zip(wordings, library.find([each.question for each in wordings], most=CANDIDATES), strict=True))
    shortlists = {each: _digest(sorted(map(library.passage_ids.__getitem__, found[each][:RERANKED]))) for each in found}
    earlier = dict(_standing(basis).filter(wording__in=wordings).values_list("pk", "shortlist"))
    new = [each for each in wordings if earlier.get(each.pk) != shortlists[each]]
    GapVerdict.objects.filter(wording__in=set(wordings) - set(new)).update(stamp=basis.stamp)
    results = verdicts_on([each.question for each in new], [found[each] for each in new], readers)
    has_failed = bool(readers.problem) and not why_ranker_is_off()
    for wording, result in zip(new, results, strict=True):
        row = GapVerdict(wording=wording, shortlist=shortlists[wording], **basis._asdict())
        row.failed_at = timezone.now() if has_failed or result.is_put_off else None
        _save(row, result, library)


def _save(row: GapVerdict, result: "Coverage", library: "StoredLibrary") -> None:
    row.verdict, row.tier, row.cause = result.verdict, result.tier, result.cause
    row.passages = [[library.passage_ids[each], each.score, each.cosine] for each, _ in result.notes]
    with suppress(IntegrityError), transaction.atomic():  # the knowledge base has just been deleted
        if Fingerprint.objects.filter(pk=row.wording_id).exclude(question=REMOVED).exists():
            row.save()


def verdict_on(group: GapGroup, knowledge_base: KnowledgeBase) -> GapVerdict | None:
    """The latest, which may be of earlier notes."""
    rows = GapVerdict.objects.filter(wording__group=group, wording__is_lead=True, knowledge_base=knowledge_base)
    return rows.first() if group.question != REMOVED else None
