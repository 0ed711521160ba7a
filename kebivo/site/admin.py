"""Home's own panels: the first steps of a new installation, and what needs the person."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest

from audit.models import Run
from feedback.gaps.models import Report
from kebivo.console.access import person
from kebivo.console.panels import HOME, Panel, register_panel
from kebivo.core.items.priority import needs_of
from kebivo.core.models import Project, Team, Token
from knowledge.models import KnowledgeBase


def _first_steps(request: HttpRequest, item: None) -> dict[str, Any] | None:
    if not request.user.is_superuser:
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


def _needs(request: HttpRequest, item: None) -> dict[str, Any]:
    user = person(request)
    return {"needs": needs_of(user), "has_no_team": not (user.is_superuser or user.teams.exists())}


register_panel(HOME, Panel("site/first_steps.html", _first_steps, order=5))
register_panel(HOME, Panel("site/needs.html", _needs, order=20))
