"""The demo's last steps, which need the models. They run again when a model that was missing has come."""

from pathlib import Path

from django.conf import settings

from audit.fixes.edits.queue import check_again, due_bases
from audit.models import AuditRequest, Recheck
from feedback.gaps.grouping.backfill import behind
from feedback.gaps.grouping.question_model import question_model_name
from feedback.gaps.rerouting import due_projects
from feedback.topics.gathering import projects_to_gather
from kebivo.site.demo.folder import KNOWLEDGE_BASE, demo_folder
from knowledge.models import KnowledgeBase
from knowledge.tasks import has_uncut_notes


def _marker() -> Path:
    """It names the model with which the demo was last finished."""
    return demo_folder() / "finished-with"


def leave_unfinished() -> None:
    _marker().write_text("", encoding="utf-8")


def is_finish_due() -> bool:
    """Once the worker has read the notes, and joined and routed the gaps."""
    if not (settings.EMBEDDING_MODEL and _marker().exists()):
        return False
    if question_model_name() in ("", _marker().read_text(encoding="utf-8")):
        return False
    return not (behind() or due_projects() or due_bases() or projects_to_gather() or has_uncut_notes())


def finish_demo() -> None:
    from audit.quality.placing import place_all
    from audit.quality.spot_checks.drawing import draw_samples
    from kebivo.site.demo.marks import mark_samples

    if not is_finish_due():
        return
    model = question_model_name()
    place_all()
    draw_samples()
    mark_samples()
    for handbook in KnowledgeBase.objects.filter(name=KNOWLEDGE_BASE):
        AuditRequest.objects.get_or_create(knowledge_base=handbook)  # only a model finds conflicts
        # A gap that has gained a wording since is out of date on its edit's page.
        rechecks = Recheck.objects.filter(edit__knowledge_base=handbook).select_related("group")
        check_again([each for each in rechecks if each.group.is_unfinished and each.is_overtaken])
    _marker().write_text(model, encoding="utf-8")
