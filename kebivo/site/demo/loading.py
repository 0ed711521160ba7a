"""Loads fixtures/ into the installation. Loading it again adds nothing."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db.models import OuterRef, Subquery
from django.utils import timezone

from audit.context import Audit
from audit.conversations.ingest import record_activity
from audit.models import MessageRule
from audit.quality.intake import take_in_past
from audit.running import run_audit
from feedback.evals.proposals import detect_pending
from feedback.gaps.models import GapGroup, GroupChange, PutOffRouting
from feedback.gaps.rerouting import untouched
from feedback.gaps.transfer.importing import import_reports
from feedback.reviews.corrections import finish_correction
from feedback.reviews.models import Pipeline
from feedback.reviews.rejections import record_rejection, set_status
from feedback.reviews.runners.base import ending_with, failure
from feedback.reviews.runs import record_run
from kebivo.core.models import Installation, Project
from kebivo.lib.yaml_files import parse_yaml
from kebivo.site.demo.finishing import leave_unfinished
from kebivo.site.demo.fixes import resolve_gaps
from kebivo.site.demo.folder import KNOWLEDGE_BASE, PROJECT, demo_folder
from kebivo.site.demo.marks import keep_marks
from kebivo.site.demo.notes import Edit, edit_note, write_notes
from kebivo.site.demo.script import Script, Talk
from kebivo.site.setup_file.apply import apply_file
from knowledge.models import KnowledgeBase
from knowledge.search.chunking import cut_notes


def load_demo() -> None:
    if demo_folder().exists():
        return
    # The copies are dated now, as the logs have no times of their own.
    shutil.copytree(settings.FIXTURES_DIR, demo_folder(), copy_function=shutil.copy)
    apply_file(demo_folder() / "setup.yaml")
    project, handbook = Project.objects.get(name=PROJECT), KnowledgeBase.objects.get(name=KNOWLEDGE_BASE)
    now = timezone.now()
    edits = {name: Edit(**edit) for name, edit in _read("story/edits.yaml").items()}
    edited_at = {name: edit.time(now) for name, edit in edits.items()}
    script = Script(_read("story/conversations.yaml"), edited_at=edited_at, now=now)

    write_notes(handbook, _read("story/notes.yaml"), now=now)
    for edit in edits.values():
        edit_note(handbook, edit, now=now)
    cut_notes(None)  # the worker adds the vectors
    talks = script.talks()
    with _models_off():
        take_in_past(project, records=[event for talk in talks for event in talk.events])
        for name, edit in edits.items():
            resolve_gaps(project, edit, [each for each in script.subjects if each.edit == name], now=now)
        _reported_gaps(project, now)
        _first_night(project, handbook, talks)
    _leave_routing_to_the_worker(project)
    _rejections(_read("rejections.yaml"))
    keep_marks(talks)
    leave_unfinished()


def _read(name: str) -> Any:
    return parse_yaml((demo_folder() / name).read_text(encoding="utf-8"))


@contextmanager
def _models_off() -> Iterator[None]:
    """For what would otherwise wait for their download."""
    wanted, settings.EMBEDDING_MODEL = settings.EMBEDDING_MODEL, ""
    try:
        yield
    finally:
        settings.EMBEDDING_MODEL = wanted
        Installation.objects.update(model_problem="")


def _reported_gaps(project: Project, now: datetime) -> None:
    rows = (demo_folder() / "questions.csv").read_text(encoding="utf-8")
    dated = re.sub(r"(?m)^(\d+) days ago", lambda ago: (now - timedelta(days=int(ago[1]))).isoformat(), rows)
    import_reports(project, dated.encode(), progress=lambda done, total: None)


def _leave_routing_to_the_worker(project: Project) -> None:
    """Words alone have placed some gaps. The others wait for the model, as they would have while it was fetched."""
    unplaced = untouched(project.gap_groups.all())
    waiting = [PutOffRouting(group=gap, project=project, needs_model=True) for gap in unplaced]
    PutOffRouting.objects.bulk_create(waiting, ignore_conflicts=True)
    first_asked = GapGroup.objects.filter(pk=OuterRef("group")).values("first_seen_at")
    GroupChange.objects.filter(group__project=project, kind=GroupChange.Kind.ROUTED).update(at=Subquery(first_asked))


def _first_night(project: Project, handbook: KnowledgeBase, talks: list[Talk]) -> None:
    """A baseline, then the change that the logs tell of and the last week's conversations, then the audit."""
    baseline = Audit(knowledge_base=handbook, now=timezone.now() - timedelta(hours=1), is_dry=False)
    run_audit(baseline, ["writes", "drift"])
    since = (timezone.now() - timedelta(weeks=1)).timestamp()
    record_activity(project, [event for talk in talks if talk.events[0]["time"] > since for event in talk.events])
    plans = Path(handbook.path, "pricing/plans.md")
    plans.write_text(plans.read_text(encoding="utf-8").replace("version: 1", "version: 2"), encoding="utf-8")
    MessageRule.objects.create(name="No promises of sabbaticals", text="after a few years", is_active=True)
    run_audit(Audit(knowledge_base=handbook, now=timezone.now(), is_dry=False))


def _rejections(stories: list[dict[str, str]]) -> None:
    pipeline = Pipeline.objects.get(project__name=PROJECT, name="refund-reply")
    record_run(pipeline, input={"request": "It broke."}, output={"text": "Under policy R-2 we will look at it."})
    for story in stories:
        run = record_run(pipeline, input={"request": story["request"]}, output={"text": story["text"]})
        said = {
            "rejection_reason": story["reason"],
            "rejected_output": run.output,
            "feedback_handler_type": story.get("handler", ""),
        }
        rejection = record_rejection(run, by="a reviewer", gate_id="legal", producing_node_id="draft", **said)
        if rejection.correction_run:
            ending = (
                failure(story["error"])
                if "error" in story
                else ending_with({"text": story["corrected"]}, is_paused=True)
            )
            finish_correction(rejection.correction_run, ending)
        if "status" in story:
            set_status(rejection, story["status"], by="a reviewer")
    detect_pending()
