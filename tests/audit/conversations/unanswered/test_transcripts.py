import csv
import json
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from audit.models import PostedEvent
from audit.reporting.terminal import as_json, as_plain_text
from feedback.gaps.grouping.reports import group_pending
from feedback.gaps.models import GapGroup, Report
from feedback.gaps.status import resolve_group
from feedback.gaps.transfer.exporting import as_csv, as_json_lines
from kebivo.core.models import Agent, Project
from knowledge.models import ProjectLink
from tests.support.conversations import DECLINE, HAND_OFF, LEAVE, VPN, go_quiet, talk

pytestmark = pytest.mark.usefixtures("chat")


def drift_line(outcome):
    return next((line["light"], line["text"]) for line in outcome.lines if line["check"] == "drift")


def test_a_dry_run_lists_them_and_files_none(handbook):
    outcome = handbook.log(*talk(LEAVE, DECLINE)).audit("drift", is_dry=True)

    assert json.loads(as_json("handbook", outcome))["unanswered"] == [
        {"event_id": "c1/0", "conversation_id": "c1", "agent": "sales", "question": LEAVE, "signal": "declined"}
    ]
    assert as_plain_text("handbook", outcome).startswith(f"sales:1: Unanswered (declined): {LEAVE}\n\n")
    light, text = drift_line(outcome)
    assert (light, text.rpartition("; ")[2]) == ("green", "1 question went unanswered")
    assert not Report.objects.exists()


def test_each_is_filed_once_and_a_persons_answer_follows_on_a_later_night(handbook, project):
    *first, answer = talk(LEAVE, HAND_OFF, ("human_agent", "Sixteen weeks."))
    handbook.log(*first).audit("drift")
    outcome = handbook.log(answer, *first).audit("drift")

    assert json.loads(as_json("handbook", outcome))["unanswered"] == []
    assert Report.objects.get().turns[-1] == {"role": "human_agent", "text": "Sixteen weeks."}
    assert json.loads(next(as_json_lines(project)))["origin"] == "handed_off"
    assert [row["origin"] for row in csv.DictReader(as_csv(project))] == ["handed_off"]


def test_what_was_both_pushed_and_logged_counts_once(handbook, chat):
    chat.push(events := talk(LEAVE, DECLINE))
    go_quiet()
    handbook.log(*events).audit("drift")

    assert Report.objects.count() == 1


def test_with_two_projects_the_agent_must_name_one(handbook, other_project):
    ProjectLink.objects.create(project=other_project, knowledge_base=handbook.row)
    Agent.objects.create(name="helpdesk", project=other_project)

    outcome = handbook.log(*talk(LEAVE, DECLINE), *talk(VPN, DECLINE, session="c2", agent="helpdesk")).audit("drift")

    light, text = drift_line(outcome)
    assert (light, text.rpartition("; ")[2]) == ("amber", "no gaps were opened for sales: set the agent's project")
    assert list(Report.objects.values_list("project__name", "question")) == [("sales", VPN)]


def test_a_project_that_doesnt_look_for_gaps_gets_none(handbook):
    Project.objects.update(find_gaps=False)

    assert drift_line(handbook.log(*talk(LEAVE, DECLINE)).audit("drift"))[1].endswith("1 question went unanswered")
    assert not Report.objects.exists()


def test_a_question_from_before_a_fix_reopens_nothing(handbook, report, owner):
    resolve_group(report(LEAVE), by=owner, note="Added it.")

    handbook.log(*talk(LEAVE, DECLINE)).audit("drift")
    group_pending()

    assert GapGroup.objects.values_list("status", "occurrence_count").get() == ("resolved", 2)


def test_yesterdays_question_has_not_waited_since_yesterday(handbook, chat, client, settings):
    settings.METRICS_TOKEN = "secret"
    handbook.log(*talk(LEAVE, DECLINE)).audit("drift")
    chat.push(talk(VPN, DECLINE, session="c2"))
    PostedEvent.objects.update(received_at=timezone.now() - timedelta(hours=1))

    text = client.get("/metrics", headers={"Authorization": "Bearer secret"}).text

    ages = dict(re.findall(r'^kebivo_queue_age_seconds\{queue="(\w+)"\} (\S+)', text, re.M))
    assert 0 < float(ages["reports"]) < 3600 <= float(ages["conversations"])


def test_a_first_look_says_how_many_replies_were_too_old(handbook):
    old = [{**event, "time": "2020-01-01T09:00:00Z"} for event in talk(LEAVE, DECLINE)]

    remarks = handbook.log(*old).audit("rules,drift", is_dry=True).remarks

    assert remarks == ["A first look takes the last 24 hours. Older replies: 1."]


def test_an_unreadable_log_does_not_hide_the_count(handbook):
    handbook.log(*talk(LEAVE, DECLINE), "not JSON", "nor this")

    assert drift_line(handbook.audit("drift", is_dry=True))[1].endswith("; 1 question went unanswered")


def test_a_gap_keeps_no_personal_data_that_the_agent_leaked(handbook, project):
    handbook.log(*talk(LEAVE, f"{DECLINE} Her card is 4111 1111 1111 1111.")).audit("drift")

    report = Report.objects.get()
    assert report.previous_answer == report.turns[-1]["text"] == f"{DECLINE} Her card is •••• •••• •••• ••11."
