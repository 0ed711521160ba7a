from django.db import transaction

from kebivo.core.models import Agent, Project, Scope, Team, Token
from kebivo.core.tokens import create_token
from kebivo.lib.errors import Refusal
from kebivo.site.connecting.snippets import WAYS


@transaction.atomic
def connect_agent(name: str, *, way: str, project: Project, team: Team | None = None) -> tuple[Token, str]:
    """Returns a new token and its secret. An agent of that name keeps its settings and its earlier tokens."""
    if not project.is_active:
        raise Refusal(f"{project} is disabled, so its token would be refused. Enable it first.")
    agent, _ = Agent.objects.get_or_create(name=name, defaults={"project": project, "team": team})
    if team and agent.team != team:
        if agent.team:
            raise Refusal(f"{agent} belongs to {agent.team} already. Choose that team, or change it under Agents.")
        agent.team = team
        agent.save(update_fields=["team"])
    # Ratings need the scope for gaps.
    return create_token(project, scopes=sorted({WAYS[way].scope, Scope.GAP}), name=name)
