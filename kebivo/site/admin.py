"""Home's own panels: the first steps of a new installation, and what needs the person."""

from typing import Any

from audit.models import Finding
from feedback.gaps.models import GapGroup
from kebivo.console.panels import HOME, Panel, register_panel
from kebivo.core.items.priority import SHOWN, backlogs_of, needs_of
from kebivo.site.first_steps import first_steps
from kebivo.site.imports import pages  # noqa: F401
from kebivo.site.setup_warnings.find import setup_warnings


@register_panel(HOME)
class FirstStepsPanel(Panel):
    template = "site/first_steps.html"
    order = 5

    def context(self) -> dict[str, Any] | None:
        return first_steps() if self.user.is_superuser else None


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
        Finding.tell_apart([need.item for need in needs if isinstance(need.item, Finding)])
        return {
            "needs": needs,
            "lists": [(backlog.model._meta, backlog) for backlog in backlogs],
            "is_cut": len(needs) == SHOWN and sum(backlog.number for backlog in backlogs) > len(needs),
            "has_gaps": GapGroup.objects.visible_to(user).waiting().exists(),
            "has_no_team": not (user.is_superuser or user.teams.exists()),
        }
