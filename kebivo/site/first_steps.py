"""How far a new installation has got, from its notes to an agent that is heard from."""

from typing import Any

from django.db.models import Exists, OuterRef

from audit.models import PostedEvent, Run
from feedback.gaps.models import Report
from kebivo.core.models import Project, Token
from kebivo.site.imports.changes import UNCONFIRMED
from kebivo.site.models import Import
from knowledge.models import KnowledgeBase, Note, ProjectLink


def first_steps() -> dict[str, Any] | None:
    """None once an agent is heard from and an audit has run, since not everyone has past questions or teams."""
    done = {"agent": _hears_an_agent(), "audit": Run.objects.filter(problem="").exists()}
    if all(done.values()):
        return None
    bases = KnowledgeBase.objects.annotate(
        has_notes=Exists(Note.objects.filter(knowledge_base=OuterRef("pk"))),
        has_project=Exists(ProjectLink.objects.filter(knowledge_base=OuterRef("pk"))),
    )
    base = bases.order_by("-has_project", "-has_notes", "pk").first()
    projects = list(Project.objects.values_list("pk", flat=True)[:2])
    unfinished = Import.objects.filter(state__in=(*UNCONFIRMED, Import.State.RUNNING))
    done |= {
        "notes": bool(base and base.has_notes and base.has_project),
        "owners": Note.objects.filter(team__members__isnull=False).exists(),
        "past": Import.objects.filter(state=Import.State.DONE).exists()
        or Report.objects.exclude(import_key="").exists(),
    }
    return {
        "done": done,
        "base": base,
        "has_project": bool(projects),
        "only_project": projects[0] if len(projects) == 1 else None,
        "upload": unfinished.values_list("pk", flat=True).last(),
    }


def _hears_an_agent() -> bool:
    """What was uploaded doesn't count."""
    if Token.objects.exclude(last_used_at=None).exists() and PostedEvent.objects.exists():
        return True
    if Report.objects.filter(source__in=(Report.Source.REST, Report.Source.MCP)).exists():
        return True
    return any(KnowledgeBase.objects.values_list("activity", flat=True))
