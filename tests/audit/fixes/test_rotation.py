"""A nightly check that goes through its gap's wordings."""

from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from audit.models import BehaviourTest, Finding, Fix, TriedWording
from feedback.gaps.merging import merge_groups
from feedback.gaps.models import GapGroup
from kebivo.core.links import console_path
from kebivo.core.models import Delivery
from kebivo.site.erasure import erase
from tests.support.fixes import QUESTION, tonight

OTHERS = [f"Rollover, wording {letter}?" for letter in "abcd"]


@pytest.fixture
def gap(notes, agent, report, owner, signed_in, hr_mail):
    """Resolved, with five wordings. The agent answers those in `agent.knows`."""
    group = report(QUESTION)
    for question in OTHERS:
        merge_groups(report(question, user_reference=question), into=group, by=owner)
    fix = {"fix_note": "", "must_contain": "5 days", "agent": agent.row.pk, "nightly": "on"}
    signed_in(owner).post(console_path(group), {"do": "resolve", **fix})
    agent.knows = {QUESTION, *OTHERS}
    agent.reply = lambda request: (200, {"text": "5 days" if request.json["question"] in agent.knows else "no idea"})
    return group


def night(notes):
    line = tonight(notes, "behaviour").lines[3]
    return line["light"], line["text"].removeprefix("Behaviour tests: "), GapGroup.objects.get(question=QUESTION).status


def test_each_wording_has_its_turn(gap, notes, agent):
    first = "1 of 1 passing; fixes passing on 3 of 3 wordings tried, 2 not tried yet"

    assert night(notes) == ("green", first, "resolved")
    assert night(notes) == ("green", "1 of 1 passing; fixes passing on 5 of 5 wordings tried", "resolved")
    assert ({each.json["question"] for each in agent.requests}, len(agent.requests)) == (agent.knows, 18)


def test_a_wording_that_never_passed_reopens_nothing_and_is_never_green(gap, notes, agent, owner, signed_in):
    agent.knows -= {OTHERS[0]}
    unproved = ("amber", "0 of 1 passing, 1 unproved; fixes passing on 4 of 5 wordings tried", "resolved")

    night(notes)
    assert [night(notes) for _ in range(3)] == [unproved] * 3  # also on nights when it isn't asked

    client = signed_in(owner)
    for path in (console_path(gap), console_path(BehaviourTest.objects.get()), "/admin/"):
        assert "passing on 4 of 5 wordings tried" in client.get(path).text
    assert "Unproved: never passed" in client.get("/admin/progress/").text
    assert not Delivery.objects.filter(payload__event_type="gap_fix_failed").exists()

    agent.knows.add(OTHERS[0])
    night(notes)
    assert night(notes)[0] == "green"
    assert list(Finding.objects.values_list("code", "status")) == [("fix_unproved", "fixed")]


def test_a_wording_that_passed_and_now_fails_reopens_the_gap(gap, notes, agent):
    night(notes), night(notes)
    agent.knows -= {OTHERS[1]}

    assert night(notes)[::2] == night(notes)[::2] == ("red", "open")
    assert "failed in 3 of 3 replies" in gap.history.get(kind="reopened").text


def test_home_agrees_with_the_gap_and_the_list_after_a_failure(gap, notes, agent, owner, signed_in):
    agent.knows -= {OTHERS[0]}
    night(notes), night(notes)
    agent.knows = set()

    tally = night(notes)[1].partition("fixes ")[2]

    home = signed_in(owner).get("/admin/").text
    assert tally in Finding.objects.get(code="fix_unproved").message
    assert "4 of 5" not in home
    assert "All findings (2)" in home


def test_an_agent_that_is_down_proves_nothing(gap, notes, agent):
    agent.reply = lambda request: (500, {})

    assert night(notes) == ("amber", "0 of 1 passing, 1 could not run", "resolved")


def test_another_phrase_starts_afresh(gap, notes):
    night(notes)
    Fix.objects.update(must_contain=["6 days"])

    assert night(notes)[::2] == ("amber", "resolved")


def test_an_erased_wording_is_not_asked_and_the_others_stay_proved(gap, notes, agent):
    night(notes), night(notes)
    erase(user=OTHERS[0])

    assert TriedWording.objects.count() == 4
    assert "4 of 4 wordings tried" in night(notes)[1]


@pytest.mark.parametrize(("reply", "status"), [("5 days", "open"), ("no idea", "resolved")])
def test_an_earlier_releases_check_still_reopens_if_it_had_passed(fixed, notes, agent, reply, status):
    agent.reply = lambda request: (200, {"text": reply})
    night(notes)
    BehaviourTest.objects.get().results.filter(outcome="unproved").update(outcome="failed")
    TriedWording.objects.all().delete()
    migration = import_module("audit.migrations.0017_wordings_of_earlier_checks")
    migration.keep_what_was_proved(apps, SimpleNamespace(connection=connection))

    agent.reply = lambda request: (200, {"text": "no idea"})

    assert night(notes)[2] == status
