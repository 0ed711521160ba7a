from feedback.gaps.routing import PlainRule, Router
from kebivo.core.models import Project


def router_of(project: Project) -> Router:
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
        )
        for rule in project.rules.prefetch_related("to")
    ]
    fallback_to = frozenset(project.fallback_to.values_list("pk", flat=True))
    return Router(rules, PlainRule(name="Fallback", team_id=project.fallback_team_id, destination_ids=fallback_to))
