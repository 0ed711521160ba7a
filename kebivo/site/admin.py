"""Home's own panels: the first steps of a new installation, and what needs the person."""

from typing import Any

from django.conf import settings

from audit.models import Run
from feedback.gaps.models import GapGroup, Report
from kebivo.console.panels import HOME, Panel, register_panel
from kebivo.core.items.priority import SHOWN, backlogs_of, needs_of
from kebivo.core.models import Project, Team, Token
from kebivo.site.setup_warnings.find import setup_warnings
from knowledge.models import KnowledgeBase


@register_panel(HOME)
class FirstStepsPanel(Panel):
    template = "site/first_steps.html"
    order = 5

    def context(self) -> dict[str, Any] | None:
        if not self.user.is_superuser:
            return None
        done = {"report": Report.objects.exists(), "audit": Run.objects.filter(problem="").exists()}
        if all(done.values()):
            return None
        done |= {
            "project": Project.objects.exists(),
            "token": Token.objects.exists(),
            "team": Team.objects.exclude(members=None).exists(),
            "notes": KnowledgeBase.objects.exists(),
        }
        return {"done": done, "base_url": settings.BASE_URL}


@register_panel(HOME)
class SetupWarningsPanel(Panel):
    template = "site/setup_warnings.html"
    order = 7

    def context(self) -> dict[str, Any] | None:
        return {"warnings": setup_warnings(), "is_home": True} if self.user.is_superuser else None


@register_panel(HOME)
class NeedsPanel(Panel):
    template = "site/needs.html"
    order = 20

    def context(self) -> dict[str, Any]:
        user = self.user
        # Write next has the gaps.
        needs, backlogs = needs_of(user, without=GapGroup), backlogs_of(user, without=GapGroup)
        return {
            "needs": needs,
            "lists": [(backlog.model._meta, backlog) for backlog in backlogs],
            "is_cut": len(needs) == SHOWN and sum(backlog.number for backlog in backlogs) > len(needs),
            "has_gaps": GapGroup.objects.visible_to(user).waiting().exists(),
            "has_no_team": not (user.is_superuser or user.teams.exists()),
        }
