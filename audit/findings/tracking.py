"""Follows findings from night to night: new, still open, fixed."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.db.models import F, Q
from django.utils import timezone

from audit.findings.kinds import KINDS
from audit.models import Finding, FindingChange, Run
from audit.results import Flag, Result
from kebivo.core.bulk import update_rows
from kebivo.core.models.work_items import is_awake
from knowledge.models import KnowledgeBase, path_list

PLACE_KEYS = ("path", "line", "target", "suggestion", "agent", "event_ids")
CONTENT = ("message", "places", "paths", "details", "team_id", "weight", "reach", "is_in_demand")
STATE = ("status", "closed_at", "is_told", "run", "has_come_back")
SHARED_SUBJECTS = ("broken_link", "broken_anchor")
"""Several teams' notes may link to one missing note, and each team has its own to mend."""
MAX_REACH = 40
IN_DEMAND = 200
"""Puts a finding above every other kind."""
CHUNK = 2_000


def identity(flag: Flag) -> str:
    team = flag.team_id if flag.code in SHARED_SUBJECTS else None
    return hashlib.sha256(f"{flag.code}\n{team}\n{flag.subject}".encode(errors="replace")).hexdigest()[:40]


def weight(flags: list[Flag]) -> int:
    """Only for sorting: its kind first, then how many places and notes it touches."""
    first = flags[0]
    total = KINDS[first.code].weight + min(len(flags) - 1 + first.reach, MAX_REACH)
    return total + IN_DEMAND if first.is_in_demand else total


def by_identity(flags: Iterable[Flag]) -> dict[str, list[Flag]]:
    groups = defaultdict(list)
    for flag in flags:
        groups[identity(flag)].append(flag)
    return groups


def most_pressing_first(flags: Iterable[Flag]) -> list[Flag]:
    return [flag for group in sorted(by_identity(flags).values(), key=lambda group: -weight(group)) for flag in group]


def flags_of(finding: Finding) -> list[Flag]:
    return [
        Flag(
            code=finding.code,
            subject=finding.key,
            message=finding.message,
            team_id=finding.team_id,
            reach=finding.reach,
            is_in_demand=finding.is_in_demand,
            is_new=False,
            **place,
        )
        for place in finding.places
    ]


class Comparison:
    """One run's flags beside the stored findings."""

    def __init__(self, knowledge_base: KnowledgeBase, checks: list[str], flags: list[Flag]) -> None:
        self.knowledge_base, self.groups = knowledge_base, by_identity(flags)
        self.known: dict[str, Finding] = {}
        if knowledge_base.pk:
            states = [code for code, kind in KINDS.items() if kind.check in checks and not kind.is_event]
            self._load(Q(status=Finding.Status.OPEN, code__in=states))
            others = [key for key in self.groups if key not in self.known]
            for start in range(0, len(others), CHUNK):
                self._load(Q(key__in=others[start : start + CHUNK]))

    def _load(self, condition: Q) -> None:
        self.known |= {finding.key: finding for finding in self.knowledge_base.findings.filter(condition)}

    def leave_alone(self, result: Result) -> None:
        undecided = set(map(identity, result.undecided))
        self.known = {
            key: each
            for key, each in self.known.items()
            if not (key in undecided or each.code in result.unchecked_codes)
        }

    def unmuted_flags(self) -> list[Flag]:
        """Each is marked new unless its finding was already open at that place."""
        shown = []
        for key, flags in self.groups.items():
            finding = self.known.get(key)
            if finding and (finding.is_noise or finding.is_snoozed):
                continue
            if finding and finding.status != Finding.Status.FIXED:
                before = {place.get("path") for place in finding.places}
                for flag in flags:
                    flag.is_new = flag.path not in before
            shown += flags
        return shown

    def save(self, run: Run) -> None:
        self._open_new(run)
        changed, came_back = self._refresh_known(run)
        fixed = [_fixed(finding, run.started_at) for key, finding in self.known.items() if key not in self.groups]
        update_rows(changed + fixed, [name.removesuffix("_id") for name in (*CONTENT, *STATE)])
        stored = self.knowledge_base.findings
        if came_back:
            stored.filter(is_awake(), run=run, has_come_back=True).update(waiting_since=timezone.now())
        if changed or fixed:  # someone may have handed one over while the audit ran
            stored.exclude(handed_to=None).update(team=F("handed_to"))
        history = [FindingChange(finding=each, what="Came back") for each in came_back]
        FindingChange.objects.bulk_create([*history, *(FindingChange(finding=each, what="Fixed") for each in fixed)])

    def _open_new(self, run: Run) -> None:
        """In chunks, so that a first audit's rows are never all in memory."""
        new = [key for key in self.groups if key not in self.known]
        for start in range(0, len(new), CHUNK):
            Finding.objects.bulk_create(_opened(key, self.groups[key], run) for key in new[start : start + CHUNK])

    def _refresh_known(self, run: Run) -> tuple[list[Finding], list[Finding]]:
        """Brings those that were found again up to date, unsaved. Returns the changed, and of them the reopened."""
        changed, came_back = [], []
        for key, flags in self.groups.items():
            if (finding := self.known.get(key)) is None:
                continue
            content, was_fixed = _content(flags), finding.status == Finding.Status.FIXED
            if finding.handed_to_id:
                content["team_id"] = finding.handed_to_id
            if not was_fixed and all(getattr(finding, name) == value for name, value in content.items()):
                continue
            if was_fixed or finding.team_id != content["team_id"]:
                finding.is_told = False
            for name, value in content.items():
                setattr(finding, name, value)
            if was_fixed:
                finding.status, finding.closed_at = Finding.Status.OPEN, None
                finding.run, finding.has_come_back = run, True
                came_back.append(finding)
            changed.append(finding)
        return changed, came_back


def _opened(key: str, flags: list[Flag], run: Run) -> Finding:
    return Finding(
        knowledge_base_id=run.knowledge_base_id,
        key=key,
        code=flags[0].code,
        check_name=KINDS[flags[0].code].check,
        run=run,
        first_seen_at=run.started_at,
        waiting_since=timezone.now(),
        **_content(flags),
    )


def _fixed(finding: Finding, now: datetime) -> Finding:
    finding.status, finding.closed_at = Finding.Status.FIXED, now
    return finding


def _content(flags: list[Flag]) -> dict[str, Any]:
    quoted = [quote["path"] for quote in flags[0].details.get("quotes", ())]
    return {
        "message": flags[0].message,
        "places": [{key: value for key in PLACE_KEYS if (value := getattr(flag, key))} for flag in flags],
        "paths": path_list(*dict.fromkeys(filter(None, [*(flag.path for flag in flags), *quoted]))),
        "details": flags[0].details,
        "team_id": flags[0].team_id,
        "weight": weight(flags),
        "reach": flags[0].reach,
        "is_in_demand": flags[0].is_in_demand,
    }
