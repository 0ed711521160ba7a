"""What the demo's owners did with their gaps after an edit, dated when they did it."""

from collections.abc import Sequence
from datetime import datetime

from django.utils import timezone

from audit.fixes.recording import record_fix
from feedback.gaps.merging import merge_groups
from feedback.gaps.models import GapGroup, GroupChange
from feedback.gaps.status import resolve_group
from kebivo.core.items.working import hand_over
from kebivo.core.models import Agent, Project, User
from kebivo.site.demo.notes import Edit
from kebivo.site.demo.script import Subject


def resolve_gaps(project: Project, edit: Edit, subjects: Sequence[Subject], *, now: datetime) -> None:
    for subject in subjects:
        owner, then, started = User.objects.get(email=edit.by), edit.time(now), timezone.now()
        if not (gaps := list(project.gap_groups.unfinished().filter(question__in=subject.asks))):
            continue
        gap = _as_one(sorted(gaps, key=lambda each: subject.asks.index(each.question)), owner)
        resolve_group(gap, by=owner, note=edit.resolved)
        agent, phrases = Agent.objects.get(name=subject.agent), [subject.keep] if subject.keep else []
        record_fix(gap, by=owner, note=edit.note, must_contain=phrases, agent=agent, is_nightly=bool(phrases))
        GroupChange.objects.filter(group__in=gaps, at__gte=started).update(at=then)
        gap.history.filter(kind=GroupChange.Kind.RESOLVED).update(waited=then - gap.first_seen_at)
        GapGroup.objects.filter(pk=gap.pk).update(resolved_at=then)


def _as_one(gaps: list[GapGroup], owner: User) -> GapGroup:
    """No model has joined or routed the wordings yet, and none touches a resolved gap. So people do."""
    team = owner.teams.get()
    for gap in gaps:
        if gap.team_ids() != [team.pk]:
            hand_over(gap, team, by=User.objects.filter(teams__in=gap.team_ids())[0])
    first, *others = gaps
    for other in others:
        merge_groups(other, into=first, by=owner)
    return first
