from feedback.gaps.models import Rule
from feedback.gaps.routing import PlainRule, Router
from kebivo.core.models import Project
from knowledge.models import knowledge_base_for


def only_tells(rule: Rule) -> bool:
    """It notifies of everything, and names no owner. One with tags may be meant to keep those to administrators."""
    return not (rule.tags or rule.team_id) and bool(rule.to.all())


def router_of(project: Project) -> Router:
    stored = list(project.rules.prefetch_related("to"))
    notes_decide = project.route_by_note and any(map(only_tells, stored)) and bool(knowledge_base_for(project.pk))
    rules = [
        PlainRule(
            name=rule.name,
            tags=frozenset(rule.tags),
            match=rule.match,
            event_types=frozenset(rule.event_types),
            team_id=rule.team_id,
            destination_ids=frozenset(destination.pk for destination in rule.to.all()),
            notify=rule.notify,
            continues=rule.continues,
            only_tells=notes_decide and only_tells(rule),
            by_note=rule.by_note,
        )
        for rule in stored
    ]
    fallback_to = frozenset(project.fallback_to.values_list("pk", flat=True))
    return Router(rules, PlainRule(name="Fallback", team_id=project.fallback_team_id, destination_ids=fallback_to))
