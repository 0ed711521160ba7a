"""A knowledge base's lights at this moment: what is open, whichever run found it, and when each check last ran."""

from collections import Counter, defaultdict
from datetime import datetime, timedelta
from typing import TypedDict

from django.db.models import Count, QuerySet

from audit.checks.table import CHECKS
from audit.findings.kinds import KINDS
from audit.models import Finding, Run
from audit.reporting.digest import light_of
from audit.reporting.digest_period import merged, runs_of_day
from audit.reporting.plain_lights import plain_text_of
from audit.results import Result
from kebivo.core.models import User
from knowledge.models import KnowledgeBase

OVERDUE_AFTER = timedelta(hours=26)


class Light(TypedDict):
    check: str
    light: str
    text: str
    """The check's line when it last ran, in plain words."""
    open: int
    own: int
    """Those of the open ones that the reader may see."""
    backlog: int
    """Open too, but not counted in `open`."""
    checked_at: datetime | None
    is_overdue: bool


def current_lights(knowledge_base: KnowledgeBase, *, now: datetime, reader: User | None = None) -> list[Light]:
    """Empty before the first run. A check that is overdue, or whose audit has failed since, is never green."""
    latest = knowledge_base.runs.only("started_at", "problem", "knowledge_base").order_by("pk").last()
    if latest is None:
        return []
    that_day = runs_of_day(knowledge_base, latest.started_at)
    pressing = Finding.objects.pressing().filter(knowledge_base=knowledge_base)
    open_codes = _open_codes(pressing)
    seen_codes = _open_codes(pressing.visible_to(reader)) if reader and not reader.is_superuser else open_codes
    backlog_codes = _open_codes(Finding.objects.in_backlog().filter(knowledge_base=knowledge_base))
    lights = []
    for check in CHECKS:
        runs = [run for run in that_day if check in run.results] or _last_run_of(knowledge_base, check)
        result = merged(check, runs) if runs else Result(skipped="it has never run")
        checked_at = runs[-1].started_at if result.has_run else None
        is_overdue = checked_at is not None and now - checked_at > OVERDUE_AFTER
        light = light_of(result, open_codes[check])
        if light == "green" and (is_overdue or latest.problem):
            light = "grey"
        lines = [plain_text_of(line) for run in runs for line in run.digest if line["check"] == check]
        text = lines[-1] if lines else "not checked yet"
        number = open_codes[check].total()
        lights.append(
            Light(
                check=check,
                light=light,
                text=text,
                open=number,
                own=seen_codes[check].total(),
                backlog=backlog_codes[check].total(),
                checked_at=checked_at,
                is_overdue=is_overdue,
            )
        )
    return lights


def _open_codes(findings: QuerySet[Finding]) -> dict[str, Counter[str]]:
    by_check: dict[str, Counter[str]] = defaultdict(Counter)
    for code, number in findings.order_by().values_list("code").annotate(Count("pk")):
        by_check[KINDS[code].check][code] = number
    return by_check


def _last_run_of(knowledge_base: KnowledgeBase, check: str) -> list[Run]:
    return list(knowledge_base.runs.filter(results__has_key=check).order_by("-pk")[:1])
