"""A fix and its nightly check, through merges, hand-overs, undo and a second resolving."""

import re
from datetime import timedelta

import pytest
from django.utils import timezone

from audit.fixes.asking import attend_askings
from audit.models import Asking, BehaviourTest, Finding, Fix, Run
from feedback.coverage.gaps import judge_gaps
from feedback.gaps.merging import merge_groups, split_group
from feedback.gaps.models import GapGroup
from kebivo.core.items.working import hand_over
from kebivo.core.links import console_path
from kebivo.core.models import Agent
from knowledge.search.chunking import cut_notes
from tests.support.fixes import LEAVE, QUESTION, note, tonight
from tests.support.forms import forms_on


@pytest.fixture
def press(owner, signed_in):
    def pressed(group, button, *, by=owner, **fields):
        return signed_in(by).post(console_path(group), {"do": button, **fields}, follow=True)

    return pressed


@pytest.fixture
def read(owner, signed_in):
    """read(group) is the text of its page, without the markup."""
    return lambda group: " ".join(re.sub("<[^>]*>", " ", signed_in(owner).get(console_path(group)).text).split())


@pytest.fixture
def check(notes, agent):
    return {"fix_note": "", "must_contain": "5 days", "agent": agent.row.pk, "nightly": "on"}


def undo(page):
    return page.client.post(re.search(r"/admin/undo/[\w-]+/", page.text)[0], follow=True)


def test_undoing_resolve_takes_the_fix_away(report, press, check):
    undo(press(report(), "resolve", **check))

    assert (GapGroup.objects.get().status, Fix.objects.count()) == ("open", 0)


@pytest.mark.parametrize("fields", [{"must_contain": "6 days"}, {"must_contain": "", "nightly": ""}])
def test_undoing_a_second_resolve_gives_the_first_fix_back(fixed, report, press, check, fields):
    earlier = Fix.objects.values("note_path", "must_contain", "agent", "is_nightly", "team", "recorded_at").get()

    undo(press(report(QUESTION), "resolve", **check | fields))

    assert Fix.objects.values(*earlier).get() == earlier


def test_a_resolved_gap_can_be_kept_fixed_without_reopening(report, press, check):
    group = report()
    assert "Save the fix" in press(group, "resolve", note="Wrote it down").text

    press(group, "keep", **check)

    assert Fix.objects.values_list("group__resolution", "is_nightly").get() == ("Wrote it down", True)
    assert not group.history.filter(kind="reopened").exists()


def test_resolving_with_no_note_keeps_the_earlier_one(report, press):
    press(report(), "resolve", note="Wrote it down")
    press(report(), "resolve", note="")

    assert GapGroup.objects.get().resolution == "Wrote it down"


def test_resolving_again_keeps_a_check_on_another_teams_agent(fixed, report, press, check, it):
    Agent.objects.update(team=it)
    report(QUESTION)
    assert press(fixed, "resolve", fix_note="leave.md").redirect_chain
    assert Fix.objects.get().is_nightly

    report(QUESTION)
    assert press(fixed, "resolve", **check).redirect_chain
    assert Fix.objects.get().is_nightly


def test_a_merged_gaps_check_shows_and_can_be_stopped(fixed, report, press, read, owner, check):
    press(group := report("Another wording"), "resolve", **check | {"must_contain": "five"})
    merge_groups(fixed, into=group, by=owner)
    assert f"From the merged gap {QUESTION} Fixed in leave.md" in read(group)

    press(group, "stop", fix=fixed.fix.pk)

    assert Fix.objects.get(is_nightly=True).group == group


@pytest.mark.parametrize("button", ["merge?", "undo?", "stop?", "hand?"])
def test_a_button_in_another_card_keeps_what_was_typed(model, notes, fixed, report, owner, it, signed_in, button):
    it.members.add(owner)
    tonight(notes.set(team=it))
    cut_notes(model)
    merge_groups(report("Another wording"), into=fixed, by=owner)
    report("Can I carry over sick leave?")
    client = signed_in(owner)
    [form] = forms_on(client.get(console_path(fixed)))
    pressed = next(each for each in form.buttons if each["do"].startswith(button))

    typed = {"note": "Half a thought", "must_contain": "six days"}
    page = client.post(form.url, form.fields | typed | pressed, follow=True)

    assert page.redirect_chain
    assert page.text.count("Half a thought") == 1  # in the history where the press took it, and else in its box
    [fields] = page.context["subforms"]
    assert (fields["must_contain"].value(), bool(fields["nightly"].value())) == ("six days", button != "stop?")


def test_a_merged_gaps_check_follows_its_question_in_a_split(fixed, report, owner):
    merge_groups(fixed, into=(group := report("Something else")), by=owner)

    new = split_group(group, [group.fingerprints.get(question=QUESTION).pk], by=owner)

    assert Fix.objects.get().group.survivor == new


def test_a_failed_fix_goes_to_the_team_that_made_it_and_then_with_its_gap(
    notes, agent, report, project, press, check, hr, it, outsider
):
    project.rules.create(name="kit", tags=["vpn"], team=it)
    Agent.objects.update(team=None)
    report(QUESTION)
    press(group := report(QUESTION, tags=["vpn"]), "resolve", by=outsider, **check)
    agent.reply = lambda request: (200, {"text": "no idea"})

    tonight(notes, "behaviour")
    assert (Finding.objects.get().team, BehaviourTest.objects.get().team) == (it, it)

    hand_over(group, hr, by=outsider)
    assert (Finding.objects.get().team, BehaviourTest.objects.get().team) == (hr, hr)


def test_a_failed_fix_takes_one_row_on_home(proved, notes, agent, owner, signed_in):
    agent.reply = lambda request: (200, {"text": "no idea"})

    tonight(notes, "behaviour")

    home = signed_in(owner).get("/admin/")
    assert home.context["needs"] == []
    assert home.text.count(f">{proved.question}<") == 1


def test_the_page_says_when_this_check_last_ran(fixed, notes, press, read, check):
    assert "Last checked Not yet" in read(fixed)
    tonight(notes)
    Run.objects.update(started_at=timezone.now() - timedelta(days=22))
    assert re.search(r"Last checked 3 weeks[^:]* ago ?: passing on 1 of 1 wording tried", read(fixed))

    press(fixed, "keep", **check | {"must_contain": "6 days"})

    assert "Last checked Not yet" in read(fixed)


def test_a_dismissed_gap_is_not_said_to_be_checked(fixed, press, read):
    press(fixed, "reopen"), press(fixed, "dismiss")

    assert "Nightly check Not run while the gap is dismissed" in read(fixed)


@pytest.mark.parametrize("button", ["ask", "start", "claim"])
def test_what_was_typed_outlasts_a_step_on_the_way(report, press, read, check, button):
    page = press(group := report(), button, note="Half a thought", ask_agent=check["agent"], **check)

    [fields] = page.context["subforms"]
    assert (fields["must_contain"].value(), bool(fields["nightly"].value())) == ("5 days", True)
    assert page.text.count("Half a thought") == 1  # in the history where the press took it, and else in its box
    assert "5 days" not in read(group)


@pytest.mark.django_db(transaction=True)
def test_a_report_with_no_ids_is_not_counted_while_the_agent_is_asked(agent, report, press):
    press(report(QUESTION), "ask", agent=agent.row.pk)
    for thread in attend_askings():
        thread.join()

    assert (report(QUESTION), report("Something else").occurrence_count) == (None, 1)


def test_answers_from_before_it_came_back_are_not_shown_as_now(agent, report, read):
    answers = [{"question": QUESTION, "before": "", "now": "Up to 5 days."}]
    Asking.objects.create(group=(group := report(QUESTION)), agent=agent.row, answers=answers, is_waiting=False)
    assert "Now Up to 5 days." in read(group)

    report(QUESTION)

    assert "Now Up to 5 days." not in read(group)
    assert "out of date" in read(group)


def test_the_agent_is_blamed_only_until_its_check_passes(model, ranker, fixed, notes, report, read):
    tonight(notes, "notes"), cut_notes(model), report(QUESTION), judge_gaps()
    assert "the agent missed it" in read(fixed)

    tonight(notes)

    assert "the agent missed it" not in read(fixed)


def test_a_correction_points_at_the_note_that_it_disputes(model, notes, report, read):
    tonight(notes.write({"leave.md": note(LEAVE)}), "notes"), cut_notes(model)

    page = read(report(QUESTION, event_type="knowledge_correction", correction="It is 10 days."))

    assert "Likely cause: A user disputes what the note says" in page
