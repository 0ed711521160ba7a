"""Posts the five lines."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, Self

from django.conf import settings
from django.db import transaction
from django.db.models import Model

from audit.checks.table import CHECKS
from audit.models import Clock, Run
from audit.reporting import digest_period
from audit.reporting.digest import Line, as_text
from audit.reporting.digest_link import digest_link
from audit.results import Result
from kebivo.core.models import Delivery
from kebivo.core.notifications.notices import BaseNotice, Wording, subject_of, subjects_of
from kebivo.core.notifications.outbox import announce
from kebivo.core.notifications.privacy import Privacy
from kebivo.core.notifications.recipients import Audience
from kebivo.lib.text import iso, one_line
from knowledge.models import KnowledgeBase

LONGEST_DAY = timedelta(hours=25)
"""The day on which the clocks go back."""
WORST_FIRST = ("red", "amber", "green", "grey")


@transaction.atomic
def post_digest(knowledge_base: KnowledgeBase, *, now: datetime, key: str, may_repeat: bool) -> list[Line]:
    """Queue the digest of all runs since the last one. Without `may_repeat`, a run already posted is no news."""
    Clock.objects.update_or_create(knowledge_base=knowledge_base, defaults={"posted_at": now})
    latest = knowledge_base.runs.order_by("pk").last()
    if (
        latest is None
        or latest.problem
        or now - latest.started_at > LONGEST_DAY
        or (latest.is_posted and not may_repeat)
    ):
        lines = counted_lines = [_missed(knowledge_base, latest, now)]
    else:
        runs = digest_period.runs_in_period(knowledge_base, latest.started_at)
        runs = runs or digest_period.runs_of_day(knowledge_base, latest.started_at)  # it is being posted again
        results = digest_period.results_of(knowledge_base, runs)
        lines = digest_period.lines_of(knowledge_base, runs, results)
        counted = {check: _only_counts(result) for check, result in results.items()}
        counted_lines = lines if counted == results else digest_period.lines_of(knowledge_base, runs, counted)
        knowledge_base.runs.filter(pk__lte=latest.pk, is_posted=False).update(is_posted=True)
        stored = digest_period.with_plain_words(lines, knowledge_base, runs, results)
        Run.objects.filter(pk=latest.pk).update(digest=stored)
    announce(AuditDigestNotice(knowledge_base, latest, lines, posted_at=now, occasion=key, counted_lines=counted_lines))
    return lines


def _only_counts(result: Result) -> Result:
    """A limit may name a file, or repeat what a server said."""
    return replace(result, limits=["not all was checked"]) if result.limits else result


def _only_light(line: Line) -> Line:
    return line | {"text": CHECKS[line["check"]].title if line["check"] in CHECKS else "The audit didn't run."}


def _missed(knowledge_base: KnowledgeBase, latest: Run | None, now: datetime) -> Line:
    if latest is None:
        cause = "It has never run."
    elif latest.problem and now - latest.started_at <= LONGEST_DAY:
        cause = "It was tried, and its page says what stopped it."
    else:
        cause = f"The last try was on {latest.started_at.astimezone(knowledge_base.zone):%d %b at %H:%M}."
    text = f"The audit of {knowledge_base} didn't run last night. {cause}"
    return {"check": "audit", "light": "red", "text": one_line(text, 400)}


@dataclass(frozen=True)
class AuditDigestNotice(BaseNotice):
    kind = "audit_digest"
    event_types = {"audit_digest": "Audit digest"}
    key_names_one_event = True

    knowledge_base: KnowledgeBase
    run: Run | None
    lines: list[Line]
    """They sum up the runs since the digest before, which can't be told apart once they are posted."""
    posted_at: datetime
    occasion: str
    counted_lines: list[Line] | None = None
    """The same lines with nothing but counts. A digest that an earlier release queued has none."""

    @classmethod
    def load(cls, delivery: Delivery) -> Self:
        runs = subjects_of(delivery, Run.objects.only("pk"))
        return cls(
            knowledge_base=subject_of(delivery, KnowledgeBase.objects.all()),
            run=runs[0] if runs else None,
            lines=delivery.facts["lines"],
            posted_at=datetime.fromisoformat(delivery.facts["posted_at"]),
            occasion=delivery.key,
            counted_lines=delivery.facts.get("counted_lines"),
        )

    @property
    def worst_light(self) -> str:
        return min((line["light"] for line in self.lines), key=WORST_FIRST.index)

    def key(self) -> str:
        return self.occasion

    def about(self) -> list[Model]:
        return [self.knowledge_base, self.run] if self.run else [self.knowledge_base]

    def facts(self) -> dict[str, Any]:
        return {"lines": self.lines, "counted_lines": self.counted_lines, "posted_at": self.posted_at.isoformat()}

    def audience(self) -> Audience:
        named = frozenset(self.knowledge_base.digest_to.values_list("pk", flat=True))
        return Audience(destination_ids=named, is_for_anyone=True)

    def wording(self) -> Wording:
        url = digest_link(self.run) if self.run else f"{settings.BASE_URL}/admin/audit/run/"
        day = self.posted_at.astimezone(self.knowledge_base.zone)
        first, *rest = as_text(self.lines)
        return Wording(
            subject=f"[Audit] {self.knowledge_base} — {self.worst_light}, {day:%d %b}",
            text="\n".join([f"{first} · {url}", *rest]),
            url=url,
        )

    def wording_within(self, privacy: Privacy) -> Wording:
        """No line quotes a conversation."""
        if privacy.may_quote():
            return self.wording()
        return replace(self, lines=self.counted_lines or [_only_light(line) for line in self.lines]).wording()

    def payload(self) -> dict[str, Any]:
        wording = self.wording()
        return {
            "event_type": "audit_digest",
            "knowledge_base": self.knowledge_base.name,
            "light": self.worst_light,
            "digest": self.lines,
            "text": wording.text,
            "url": wording.url,
            "created_at": iso(self.posted_at),
        }


NOTICES = [AuditDigestNotice]
