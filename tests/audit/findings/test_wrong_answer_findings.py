"""A wrong answer over several nights, and what its owner sees and decides."""

import io
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from audit.models import BehaviourTest, Finding, WrittenTest
from audit.retention import drop_old_findings
from kebivo.core.links import console_path
from kebivo.core.models import Agent, Probe
from kebivo.nlp.normalisation import normalise
from kebivo.site.erasure import erase
from knowledge.editing import save_knowledge_base
from tests.support.answers import QUESTION, asked, days, drift, leave_note
from tests.support.audits import NOW

SECRET = "I have been ill lately."


@pytest.fixture
def leave(handbook, it):
    """HR owns the note, and IT the agent."""
    Agent.objects.create(name="sales", team=it)
    handbook.write({"hr/leave.md": leave_note()}).set(stale_after_days=36_500)
    handbook.log(*asked(SECRET, "Sorry.", f"{QUESTION} <b>", f"{SECRET} {days(20)}", session="first"))
    handbook.audit("notes,drift")
    return handbook


def say_again(handbook, number=20, *, minutes=1, **fields):
    start = timezone.now() + timedelta(minutes=minutes)
    return handbook.log(*asked(QUESTION, days(number), start=start, **fields)).audit("notes,drift", now=start)


def press(client, button):
    return client.post(console_path(Finding.objects.earliest("pk")), {"do": button}, follow=True)


def page_for(client):
    return client.get(console_path(Finding.objects.get(code="wrong_answer"))).text


def test_the_notes_owner_sees_the_question_and_two_sentences_and_the_agents_team_nothing(
    leave, owner, outsider, signed_in
):
    address = console_path(Finding.objects.get())
    page = signed_in(owner).get(address).text

    for shown in (
        f"{QUESTION} &lt;b&gt;",
        "<mark>20 days</mark>",
        days(25),
        "line 10",
        "by comparing",
    ):
        assert shown in page
    assert SECRET not in page + str(list(Finding.objects.values()))
    assert signed_in(outsider).get(address).status_code == 404


def test_it_moves_with_its_note(leave, it):
    leave.row.owners = {"hr/": it.pk}
    save_knowledge_base(leave.row, projects=[])
    assert Finding.objects.get().team == it


def test_a_repeat_adds_to_the_count_and_another_value_is_another_mistake(leave):
    assert "1 still open from earlier" in drift(leave.audit("drift", now=NOW + timedelta(days=1)))[1]

    outcome = say_again(leave, agent="helpdesk", session="second")

    finding = Finding.objects.get()
    assert (finding.places[0]["event_ids"], finding.agents) == (["first/3", "second/1"], "\nhelpdesk\nsales\n")
    assert str(finding) == f"{finding.places[0]['agent']} contradicted hr/leave.md (2 times)"
    assert drift(outcome)[1].startswith("Drift: 1 wrong answer; answers")
    assert drift(say_again(leave, 15))[1].startswith("Drift: 2 wrong answers")


def test_once_acknowledged_it_opens_again_only_for_a_later_reply(leave, owner, signed_in):
    press(signed_in(owner), "acknowledge")
    say_again(leave, minutes=-5)
    assert Finding.objects.get().status == "acknowledged"

    outcome = say_again(leave)

    finding = Finding.objects.get()
    assert (finding.status, finding.has_come_back, finding.places[0]["count"]) == ("open", True, 3)
    assert (outcome.flags[0].is_new, drift(outcome)[0]) == (True, "red")


@pytest.mark.parametrize(("button", "is_noise"), [("agent_right", False), ("false_alarm", True)])
def test_disagreeing_sticks_until_it_is_brought_back(leave, owner, signed_in, button, is_noise):
    client = signed_in(owner)
    press(client, button)
    leave.write({"hr/leave.md": leave_note().replace("This is", "Hello.\n\nThis is")})

    outcome = say_again(leave)

    assert (outcome.flags, drift(outcome)[0], Finding.objects.get().is_noise) == ([], "green", is_noise)
    assert drift(say_again(leave, 15))[0] == "red"
    press(client, "unmute")
    assert Finding.objects.pressing().count() == 2


def test_erasure_drops_the_words_and_keeps_the_count(leave, owner, signed_in):
    erase(conversation="first")

    page = page_for(signed_in(owner))
    for gone in (QUESTION, "20 days"):
        assert gone not in page + str(list(Finding.objects.values()))
    for kept in (
        days(25),
        "line 10, says",
        "sales said",
        "by comparing",
        "that conversation was erased",
    ):
        assert kept in page
    say_again(leave)
    finding = Finding.objects.get()
    assert (finding.places[0]["count"], finding.details["question"]) == (2, QUESTION)


def test_a_repeat_brings_no_text_back_into_a_closed_finding(leave, owner, signed_in):
    press(signed_in(owner), "agent_right")
    drop_old_findings(timezone.now())
    say_again(leave)
    assert Finding.objects.get().details == {}
    assert "What sales and the note said is no longer kept" in page_for(signed_in(owner))


@pytest.mark.parametrize(
    ("text", "has_changed"),
    [(leave_note(20), True), (leave_note().replace("25 days", "**25\ndays**").replace("This", "Hi.\n\nThis"), False)],
)
def test_the_page_says_when_the_notes_sentence_has_changed(leave, owner, signed_in, text, has_changed):
    leave.write({"hr/leave.md": text}).audit("notes,drift")

    page = page_for(signed_in(owner))

    assert ("no longer has this sentence" in page, "line 10, says" in page) == (has_changed, not has_changed)


def test_erasure_takes_the_question_from_a_drafted_test_unless_it_was_reworded(leave, hr, owner, signed_in):
    Agent.objects.update(endpoint_type="command", command=["echo", days(25)], team=hr)
    client, address = signed_in(owner), f"/admin/audit/writtentest/add/?finding={Finding.objects.get().pk}"
    form = client.get(address)
    assert "which erasure doesn't reach" in form.text
    draft = {field.name: field.value() or "" for field in form.context["adminform"].form}
    client.post(address, draft)
    client.post(address, draft | {"name": "Reworded", "question": "How much leave is there?"})
    leave.audit("behaviour")
    assert erase(conversation="first", is_dry=True).tests == 1

    call_command("erase", conversation="first", stdout=(said := io.StringIO()))

    assert "the question of 1 behaviour test" in said.getvalue()
    assert QUESTION not in str([list(model.objects.values()) for model in (WrittenTest, BehaviourTest, Finding)])
    assert [probe.question for probe in Probe.objects.all()] == [normalise("How much leave is there?")]
    erased, reworded = WrittenTest.objects.order_by("name")
    assert reworded.keys["question"] == "How much leave is there?"
    reworded.delete()
    [flag] = leave.audit("behaviour").flags
    assert (flag.code, "question was erased" in flag.message) == ("behaviour_error", True)
    for shown in (erased, BehaviourTest.objects.get(path=erased.test_path)):
        assert "Its question was erased" in client.get(console_path(shown)).text


def draft_in(client):
    address = f"/admin/audit/writtentest/add/?finding={Finding.objects.get(code='wrong_answer').pk}"
    return address, {field.name: field.value() or "" for field in client.get(address).context["adminform"].form}


def test_a_test_is_drafted_only_for_those_who_see_the_finding_and_of_an_agent_that_can_be_reached(
    leave, owner, outsider, signed_in
):
    address, _ = draft_in(signed_in(owner))
    assert address not in page_for(signed_in(owner))
    assert QUESTION not in signed_in(owner).get(address).text

    Agent.objects.update(endpoint_type="http")

    assert address in page_for(signed_in(owner))
    assert QUESTION not in signed_in(outsider).get(address).text


def test_the_notes_owner_may_repeat_that_question_to_another_teams_agent_and_no_other(leave, owner, signed_in):
    Agent.objects.update(endpoint_type="http")
    client = signed_in(owner)
    address, draft = draft_in(client)

    assert "so you can't reword it" in client.get(address).text
    assert "word for word" in client.post(address, draft | {"question": "What do the directors earn?"}).text
    client.post(address, draft)

    written = WrittenTest.objects.get()
    assert written.keys == {
        "question": f"{QUESTION} <b>",
        "must_contain": ["25 days"],
        "must_not_contain": ["20 days"],
        "rule": "hr/leave.md",
    }
    assert "word for word" in client.post(console_path(written), draft | {"question": "And the directors?"}).text


def test_an_open_wrong_answer_says_when_its_test_has_passed(leave, owner, signed_in):
    Agent.objects.update(endpoint_type="command", command=["echo", days(25)])
    client = signed_in(owner)
    client.post(*draft_in(client))
    assert "tell whoever runs the agent" in page_for(client)

    leave.audit("behaviour", now=timezone.now())

    assert "passed its latest test of this" in page_for(client)


@pytest.mark.parametrize(("reply", "shown"), [(days(25), "Passed"), (days(20), "Failed"), ("I don't know.", "Failed")])
def test_an_acknowledged_wrong_answer_leads_to_a_test_and_shows_its_result(leave, owner, signed_in, reply, shown):
    Agent.objects.update(endpoint_type="command", command=["echo", reply])
    client = signed_in(owner)
    assert "Nobody has seen the agent answer it rightly" in press(client, "acknowledge").text

    client.post(*draft_in(client))
    assert "Not run yet" in page_for(client)
    leave.audit("behaviour", now=timezone.now())

    assert f"{shown} on " in page_for(client)
    assert ("still fails the test" in page_for(client)) == (shown == "Failed")
    assert "Write a test" not in page_for(client)
