"""The backlog: findings that an administrator has accepted for now. They stay open and listed, and light nothing.

Only what was seen is accepted. A new place, another fault, or one that was fixed and has come back, is news.
"""

from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, Max
from django.utils import timezone

from audit.findings.tracking import CHUNK
from audit.models import Finding, FindingChange
from audit.models.findings import FindingQuerySet
from kebivo.core.models import User
from kebivo.lib.errors import Conflict, Refusal
from knowledge.models import KnowledgeBase


class Acceptance(NamedTuple):
    at: datetime
    number: int
    """Of its findings, those that are still open."""


def acceptable(knowledge_base: KnowledgeBase) -> FindingQuerySet:
    return Finding.objects.filter(knowledge_base=knowledge_base).pressing()


def preview_mark(knowledge_base: KnowledgeBase) -> str:
    """Changes when a finding joins or leaves those that would be accepted."""
    seen = acceptable(knowledge_base).aggregate(number=Count("pk"), run=Max("run"))
    return f"{seen['number']}:{seen['run']}"


def acceptances(knowledge_base: KnowledgeBase) -> list[Acceptance]:
    """The latest first."""
    findings = Finding.objects.filter(knowledge_base=knowledge_base).in_backlog()
    return [
        Acceptance(*row) for row in findings.values_list("accepted_at").annotate(Count("pk")).order_by("-accepted_at")
    ]


@transaction.atomic
def accept_backlog(knowledge_base: KnowledgeBase, *, by: User | None, seen: str = "") -> int:
    """Returns how many were accepted. `by` is None for a command, and `seen` is the `preview_mark` that was shown."""
    _check_right(by)
    if seen and seen != preview_mark(knowledge_base):
        raise Conflict("The findings have changed since you opened this page. Please look at them again.")
    findings = acceptable(knowledge_base)
    return _change(findings, "Accepted into the backlog", by, is_in_backlog=True, accepted_at=timezone.now())


@transaction.atomic
def undo_acceptance(knowledge_base: KnowledgeBase, at: datetime, *, by: User | None) -> int:
    """Returns how many light up again. The closed ones leave the backlog too, since they may open again."""
    _check_right(by)
    findings = Finding.objects.filter(knowledge_base=knowledge_base, is_in_backlog=True, accepted_at=at)
    number = findings.in_backlog().count()
    if not _change(findings, "Taken out of the backlog", by, is_in_backlog=False, accepted_at=None):
        raise Conflict("It is undone already.")
    return number


def _check_right(user: User | None) -> None:
    if user and (user.is_read_only or not user.is_superuser):
        raise Refusal("Only an administrator can change the backlog.")


def _change(findings: FindingQuerySet, what: str, by: User | None, **values: object) -> int:
    ids = list(findings.select_for_update(no_key=True).order_by("pk").values_list("pk", flat=True))
    for start in range(0, len(ids), CHUNK):
        chunk = ids[start : start + CHUNK]
        Finding.objects.filter(pk__in=chunk).update(**values)
        FindingChange.objects.bulk_create(FindingChange(finding_id=pk, actor=by, what=what) for pk in chunk)
    return len(ids)
