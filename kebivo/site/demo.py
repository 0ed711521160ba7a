"""Loads fixtures/ into the installation, for `serve --demo`. Loading it again adds nothing."""

import io
import shutil
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.utils import timezone

from audit.context import Audit
from audit.models import MessageRule
from audit.running import run_audit
from feedback.evals.proposals import detect_pending
from feedback.gaps.grouping.reports import group_imported
from feedback.gaps.models import GapGroup, Report
from feedback.gaps.status import resolve_group
from feedback.reviews.corrections import finish_correction
from feedback.reviews.models import Pipeline
from feedback.reviews.rejections import record_rejection, set_status
from feedback.reviews.runners.base import ending_with, failure
from feedback.reviews.runs import record_run
from kebivo.core.ids import new_id
from kebivo.core.models import Project, User
from kebivo.lib.yaml_files import parse_yaml
from kebivo.site.setup_file.apply import apply_file
from knowledge.models import KnowledgeBase
from knowledge.search.chunking import cut_notes


def load_demo() -> None:
    # A copy, so that people can edit the demo's files and nothing is written into the package.
    folder = settings.DATA_DIR / "demo"
    if not folder.exists():
        # The copies are dated now, as the logs have no times of their own.
        shutil.copytree(settings.FIXTURES_DIR, folder, copy_function=shutil.copy)
        apply_file(folder / "setup.yaml")
        _first_night(KnowledgeBase.objects.get(name="handbook"))
        _rejections(parse_yaml((folder / "rejections.yaml").read_text(encoding="utf-8")))
        _past_gaps(parse_yaml((folder / "past.yaml").read_text(encoding="utf-8")))
    cut_notes(None)  # the worker adds the vectors
    call_command("import_reports", "demo", str(folder / "questions.csv"), stdout=io.StringIO(), stderr=io.StringIO())


def _first_night(handbook: KnowledgeBase) -> None:
    """A baseline from before the logs, then the change that they tell of, then the audit."""
    run_audit(Audit(knowledge_base=handbook, now=timezone.now() - timedelta(hours=1), is_dry=False), ["writes"])
    with Path(handbook.path, "pricing/plans.md").open("a") as note:
        note.write("\nCharities pay half.\n")
    MessageRule.objects.create(name="No promises of sabbaticals", text="after a few years", is_active=True)
    run_audit(Audit(knowledge_base=handbook, now=timezone.now(), is_dry=False))


def _past_gaps(stories: list[dict[str, Any]]) -> None:
    project, now = Project.objects.get(name="demo"), timezone.now()
    for story in stories:
        said = {"project": project, "question": story["question"], "tags": [story["tag"]], "source": "import"}
        reports = [Report(**said, import_key=new_id().hex, created_at=now - timedelta(ago)) for ago in story["asked"]]
        group_imported(project, reports)
        group = GapGroup.objects.get(pk=reports[0].group_id or "")
        resolve_group(group, by=User.objects.filter(teams__gap_groups=group)[0], note=story["fix"])
        then = now - timedelta(story["resolved"])
        group.history.filter(kind="resolved").update(at=then, waited=then - group.first_seen_at)


def _rejections(stories: list[dict[str, str]]) -> None:
    pipeline = Pipeline.objects.get(project__name="demo", name="refund-reply")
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
