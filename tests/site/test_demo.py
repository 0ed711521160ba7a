"""The demo tells its story on whichever day it is loaded, and with no model."""

import subprocess
from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from audit.fixes.edits.asking import ask_agent_in_turn
from audit.fixes.edits.reading import check_edits
from audit.models import Finding, Fix, NoteEdit, Recheck
from audit.quality.rates import weekly_counts
from feedback.gaps.models import GapGroup, Report
from kebivo.core.llm import embeddings
from kebivo.core.models import Agent, Project
from kebivo.lib.yaml_files import parse_yaml
from kebivo.site.demo.loading import load_demo
from kebivo.site.demo.script import Script
from tests.support.embeddings import MODEL
from tests.support.site import ROOT

CARRY_OVER = "Can I carry over unused leave?"


def ask(folder, question):
    return subprocess.run(["sh", folder / "agent.sh"], input=question, capture_output=True, text=True).stdout


def test_the_story_needs_no_model(transactional_db, settings, tmp_path, monkeypatch):
    settings.DATA_DIR, settings.EMBEDDING_MODEL = tmp_path, MODEL
    wanted = []
    monkeypatch.setattr(embeddings, "_load", lambda called, *rest: wanted.append(called))
    load_demo()
    settings.EMBEDDING_MODEL = ""

    assert wanted == []
    rates = [week.rate for week in weekly_counts(Project.objects.get(), weeks=8)[0].weeks.values()]
    assert rates[0] + 0.1 < rates[-2]
    resolved = GapGroup.objects.filter(status="resolved")
    days = [(timezone.now() - gap.resolved_at).days for gap in resolved]
    assert sorted(days) == [17] * 4 + [28] * 4 + [40] * 4
    assert all(gap.last_seen_at < gap.resolved_at == gap.history.last().at for gap in resolved)
    assert not Report.objects.filter(group__in=resolved, origin="reported").exists()
    assert Fix.objects.filter(is_nightly=True).count() == 2
    assert "matches what the note said" in Finding.objects.get(code="wrong_answer").message

    check_edits()
    ask_agent_in_turn(Agent.objects.get(name="support-agent").pk)
    assert NoteEdit.objects.exclude(changed_at=None).get().path == "people/remote-work.md"
    assert Recheck.objects.filter(outcome="answered").count() >= 3

    demo = tmp_path / "demo"
    assert "could not find" in ask(demo, CARRY_OVER)
    with (demo / "handbook/policies/leave.md").open("a") as note:
        note.write("\nYou can carry over up to 5 days of unused leave to the next year.\n")
    assert "5 days of unused leave to the next year. (source: policies/leave.md)" in ask(demo, CARRY_OVER)


@pytest.mark.parametrize("day", range(1, 8))
def test_conversations_fill_eight_weeks_and_none_is_to_come(day):
    now = datetime(2027, 3, day, 3 * day, tzinfo=UTC)
    story, edits = (parse_yaml((ROOT / f"fixtures/story/{n}.yaml").read_text()) for n in ("conversations", "edits"))
    edited_at = {name: now - timedelta(days=edit["days"]) for name, edit in edits.items()}

    talks = Script(story, edited_at=edited_at, now=now).talks()

    ages = [now - datetime.fromtimestamp(event["time"], UTC) for talk in talks for event in talk.events]
    assert {age.days // 7 for age in ages} == set(range(8))
