"""Keeps a fix in step with its gap: an undo puts both back, and its nightly test goes where the gap goes."""

from typing import Any

from django.utils.dateparse import parse_datetime

from audit.models import BehaviourTest, Finding, Fix
from feedback.gaps.models.groups import GapGroup, teams_set
from kebivo.core.items.undo import Part, register_part
from kebivo.core.models import Agent, Team
from kebivo.lib.errors import Conflict
from knowledge.models import KnowledgeBase

NAMED = {"knowledge_base_id": KnowledgeBase, "agent_id": Agent, "team_id": Team}
KEPT = (*NAMED, "note_path", "must_contain", "is_nightly", "doubt", "recorded_at")


def follow_gaps() -> None:
    register_part(GapGroup, "fix", Part(_read_fix, _put_fix_back))
    teams_set.connect(_move_tests, sender=GapGroup)


def _read_fix(group: GapGroup) -> Any:
    return Fix.objects.filter(group=group).values(*KEPT).first()


def _put_fix_back(group: GapGroup, earlier: dict[str, Any] | None) -> None:
    if earlier is None:
        Fix.objects.filter(group=group).delete()
        return
    for name, model in NAMED.items():
        if earlier[name] and not model._default_manager.filter(pk=earlier[name]).exists():
            raise Conflict(f"The {model._meta.verbose_name} of its earlier fix has been deleted.")
    recorded_at = parse_datetime(earlier["recorded_at"] or "")
    Fix.objects.update_or_create(group=group, defaults=earlier | {"recorded_at": recorded_at})


def _move_tests(group: GapGroup, **_: Any) -> None:
    """They quote the gap's question, so they don't wait for the next audit."""
    for fix in Fix.objects.filter(group__in=group.family_ids()).select_related("group"):
        team_id = fix.owning_team_id()
        BehaviourTest.objects.filter(knowledge_base=fix.knowledge_base_id, path=fix.test_path).update(team=team_id)
        findings = Finding.objects.filter(knowledge_base=fix.knowledge_base_id, check_name="behaviour", handed_to=None)
        findings.filter(details__test=fix.test_path).update(team=team_id)
