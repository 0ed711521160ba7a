"""Asks for drafts, and makes them in the worker, so that no page waits for the judge."""

import hashlib
import json
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING
from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet

from audit.models import Draft
from kebivo.core.jobs import leases, pool

if TYPE_CHECKING:
    from audit.briefs.drafting import Material, Source
    from audit.briefs.gathering import Item

MOST_DRAFTS = 10
"""Of one brief."""
LONGEST_QUESTION = 2_000
LEASE_PREFIX = "drafts:"
JUDGE_IS_OFF = "The judge is no longer turned on for this."


def _material_of(item: "Item") -> "Material | None":
    """None where the question may not be sent. An unverified answer never is, as it is no source of facts."""
    if not (question := item.reported_question or (settings.LLM_USES == "all" and item.gap.question)):
        return None
    passages: list[Source] = [{"note": each.name, "text": each.passage.quoted} for each in item.sources]
    if item.section:
        passages[0]["text"] = "\n".join(passage.quoted for passage in item.section)
    return {"question": question[:LONGEST_QUESTION], "passages": passages}


def _wanted(items: Sequence["Item"]) -> dict[UUID, Draft]:
    drafts = {}
    for item in items:
        if material := _material_of(item):
            drafts[item.gap.pk] = Draft(
                group=item.gap,
                knowledge_base_id=item.sources[0].note.knowledge_base_id if item.sources else None,
                key=hashlib.sha256(json.dumps([settings.LLM_MODEL, material]).encode()).hexdigest()[:32],
                material=material,
                is_from_conversation=not item.reported_question,
            )
    return drafts


def drafts_for(items: Sequence["Item"], *, may_ask: bool) -> dict[UUID, Draft]:
    """By gap, less those that may not be sent. One that nobody has asked for is unsaved."""
    wanted = _wanted(items)
    stored = Draft.objects.filter(group__in=wanted, key__in=[draft.key for draft in wanted.values()]).defer("material")
    drafts = {draft.group_id: draft for draft in stored if draft.key == wanted[draft.group_id].key}
    if may_ask:
        new = [draft for pk, draft in wanted.items() if pk not in drafts]
        Draft.objects.bulk_create(new, ignore_conflicts=True)
    return wanted | drafts


def retry_drafts(drafts: Collection[Draft]) -> None:
    failed = Draft.objects.filter(pk__in=[draft.pk for draft in drafts if draft.pk], state=Draft.State.FAILED)
    failed.update(state=Draft.State.WAITING, problem="")


def _waiting() -> QuerySet[Draft]:
    return Draft.objects.filter(state=Draft.State.WAITING).order_by("id")


def unattended_drafts() -> list[int]:
    """One lease serves all, so that the judge gets no more requests at once than ops allow."""
    return leases.unheld(LEASE_PREFIX, [0]) if _waiting().exists() else []


def attend_drafts() -> list[pool.Started]:
    return pool.start_each(LEASE_PREFIX, unattended_drafts(), lambda _: make_drafts())


def make_drafts() -> None:
    from audit.briefs.drafting import lines_of, request_for
    from kebivo.core.llm.verdicts import Verdict, open_judge

    waiting = list(_waiting()[:MOST_DRAFTS])
    for is_from_conversation in {draft.is_from_conversation for draft in waiting}:
        drafts = [draft for draft in waiting if draft.is_from_conversation == is_from_conversation]
        judge = open_judge(use="all" if is_from_conversation else "notes", is_dry=False)
        requests = [request_for(draft.material) for draft in drafts]
        verdicts = judge.ask(requests) if judge else [Verdict("failed", cause=JUDGE_IS_OFF)] * len(drafts)
        for draft, verdict in zip(drafts, verdicts, strict=True):
            row = _waiting().filter(pk=draft.pk)  # it may have been erased meanwhile
            if verdict.answer is None:
                row.update(state=Draft.State.FAILED, problem=verdict.cause)
            else:
                row.update(state=Draft.State.MADE, lines=lines_of(verdict.answer, draft.material))
