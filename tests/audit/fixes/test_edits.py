"""One edit, and the open gaps near it."""

import re
from datetime import timedelta
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from audit.fixes.edits import asking, nearest
from audit.fixes.edits.queue import due_bases, unattended_agents
from audit.fixes.edits.reading import check_edits
from audit.fixes.gap_work import store_work
from audit.models import Fix, NoteEdit, Recheck
from audit.retention import drop_old_text
from feedback.gaps.merging import merge_groups
from feedback.gaps.models import Cause, GapGroup, GapWork, Report
from kebivo.core.items.working import hand_over
from kebivo.core.links import console_path
from kebivo.core.models import Agent, Probe, Project
from kebivo.site.erasure import erase
from knowledge.index import Index
from knowledge.models import EarlierText, Note
from knowledge.search import loading
from tests.support.fixes import QUESTION, note, tonight
from tests.support.forms import forms_on

BEFORE = "# Leave\n\nAsk your manager before you take days of leave.\n"
AFTER = f"{BEFORE}\nYou can carry over 5 days of leave.\n\nSick leave needs a doctor's note after 3 days.\n"
SICK, TAKEN = (
    "After how many days of sick leave do I need a doctor's note?",
    "Can my manager carry over my sick leave?",
)
REPLIES = {QUESTION: "Up to 5 days.", SICK: "After 3 days."}
DECLINE = "I'm sorry, I couldn't find that in the handbook."


def work():
    """The worker's jobs, in this thread."""
    check_edits()
    for agent_id in unattended_agents():
        asking.ask_agent_in_turn(agent_id)
    assert (due_bases(), unattended_agents()) == ([], [])


@pytest.fixture
def edit(notes, project):
    def edited(files):
        Index(notes.write(files).row, will_save=True).save()
        work()

    Project.objects.update(grouping="exact")
    edited({"leave.md": note(BEFORE)})
    return edited


@pytest.fixture
def gaps(edit, report):
    return [report(question, agent_id="helper", user_reference=question) for question in (QUESTION, SICK, TAKEN)]


@pytest.fixture
def helper(agent):
    agent.reply = lambda request: (200, {"text": REPLIES.get(request.json["question"], DECLINE)})
    return agent


@pytest.fixture
def client(owner, signed_in):
    return signed_in(owner)


def page_path():
    return f"/admin/answered/?edit={NoteEdit.objects.get(path='leave.md').pk}"


def words(page):
    return " ".join(unescape(re.sub("<[^>]*>", " ", page.text)).split())


def press(client, path, button, **changes):
    """Sends the form with that button as a browser would."""
    form = next(form for form in forms_on(client.get(path)) if {"do": button} in form.buttons)
    return client.post(path, {**form.fields, "do": button, **changes}, follow=True)


def open_questions():
    return set(GapGroup.objects.unfinished().values_list("question", flat=True))


def test_the_answered_gaps_are_resolved_in_one_step_with_one_undo(gaps, edit, helper, client):
    edit({"leave.md": note(AFTER)})

    for path in ("/admin/", console_path(Note.objects.get(path="leave.md")), page_path()):
        assert "2 of 3 are now answered" in client.get(path).text
    assert DECLINE in words(client.get(page_path()))
    assert len(open_questions()) == 3

    done = press(client, page_path(), "resolve", keep="on", note="Added both.")

    assert open_questions() == {TAKEN}
    assert set(Fix.objects.values_list("note_path", "agent", "is_nightly")) == {("leave.md", helper.row.pk, True)}
    assert {fix.group.question: fix.must_contain for fix in Fix.objects.all()} == {
        QUESTION: ["5 days"],
        SICK: ["3 days"],
    }
    assert "now answered" not in client.get("/admin/").text
    client.post(re.search(r"/admin/undo/[\w-]+/", done.text)[0])
    assert (len(open_questions()), Fix.objects.count()) == (3, 0)


def test_a_mistake_resolves_none_and_keeps_what_was_typed(gaps, edit, helper, client):
    edit({"leave.md": note(AFTER)})

    page = press(
        client,
        page_path(),
        "resolve",
        keep="on",
        note="My words",
        gap=[str(gap.pk) for gap in gaps],
        **{f"phrase-{gaps[2].pk}": ""},
    )

    assert (page.status_code, len(open_questions())) == (422, 3)
    assert "say what a right answer must contain" in page.text
    assert "My words" in page.text


@pytest.mark.parametrize(
    ("changes", "fixes"),
    [
        ({}, []),
        ({"nightly": "on"}, [("leave.md", ["5 days"], True)]),
        ({"watch_note": "on"}, [("leave.md", ["5 days"], False)]),
        ({"must_contain": "five"}, [("leave.md", ["five"], False)]),
    ],
)
def test_a_gaps_page_is_prefilled_and_a_plain_resolve_keeps_no_fix(gaps, edit, helper, client, changes, fixes):
    edit({"leave.md": note(AFTER)})

    press(client, console_path(gaps[0]), "resolve", **changes)

    assert QUESTION not in open_questions()
    assert list(Fix.objects.values_list("note_path", "must_contain", "is_nightly")) == fixes


def test_a_plain_resolve_of_many_keeps_no_fix(gaps, edit, helper, client):
    edit({"leave.md": note(AFTER)})

    press(client, page_path(), "resolve")

    assert (open_questions(), Fix.objects.count()) == ({TAKEN}, 0)


def test_with_no_agent_a_new_note_only_seems_to_cover_a_gap(model, ranker, gaps, edit, client):
    edit({"carrying.md": note("# Carrying over\n\nYou can carry over 5 days of leave into the next year.")})

    home = client.get("/admin/").text

    assert "The note now seems to cover 1 of" in home
    assert "now answered" not in home


def test_a_typo_mended_elsewhere_in_the_note_gets_no_credit(model, ranker, edit, notes, report, client):
    edit({"leave.md": note(f"{AFTER}\n## Office\n\nBe kind to the receptoin staff.")})
    EarlierText.objects.all().delete()
    report(QUESTION)

    edit({"leave.md": note(f"{AFTER}\n## Office\n\nBe kind to the reception staff.")})

    assert "The note now seems to cover 0 of 1" in client.get(page_path()).text


def test_a_first_index_a_move_and_front_matter_check_nothing(gaps, edit, helper, notes):
    edit({"leave.md": note(BEFORE, days_old=0)})
    (notes.folder / "leave.md").rename(notes.folder / "time-off.md")
    edit({})
    (notes.folder / "time-off.md").unlink()
    edit({"away.md": note(BEFORE, days_old=3)})

    assert (Recheck.objects.count(), helper.requests) == (0, [])


def test_an_agent_that_is_down_or_behind_can_be_asked_again(gaps, edit, helper, client):
    answering, helper.reply = helper.reply, lambda request: (500, {})
    edit({"leave.md": note(AFTER)})
    assert "Could not ask the agent about 3 of 3" in client.get("/admin/").text

    helper.reply = answering
    assert "Checking 3 open gaps" in press(client, page_path(), "again", note="My words").text
    work()

    assert "My words" in client.get(page_path()).text
    assert "2 of 3 are now answered" in client.get(page_path()).text


def test_what_the_agent_reports_meanwhile_is_not_counted(gaps, edit, helper, report):
    edit({"leave.md": note(AFTER)})

    assert report(TAKEN, agent_id="helper") is None
    assert Report.objects.filter(state="grouped").count() == 3


def test_a_project_that_has_it_off_asks_only_at_a_press(gaps, edit, helper, client):
    Project.objects.update(ask_after_edits=False)
    edit({"leave.md": note(AFTER)})
    assert helper.requests == []

    press(client, page_path(), "again")
    work()

    assert len(helper.requests) == 3


def test_another_projects_agent_is_never_asked(gaps, edit, helper):
    Agent.objects.update(project=Project.objects.create(name="other"))

    edit({"leave.md": note(AFTER)})

    assert (Recheck.objects.count(), helper.requests) == (3, [])


def test_limits_are_kept_and_stated(gaps, edit, helper, client, monkeypatch):
    monkeypatch.setattr(nearest, "MOST_FOR_A_NOTE", 2)
    monkeypatch.setattr(asking, "MOST_IN_A_DAY", 1)
    edit({"leave.md": note(AFTER)})
    page = words(client.get(page_path()))
    assert "The agent wasn't asked about 1 of these" in page
    assert "1 more is near this note, and not checked yet" in page

    edit({"leave.md": note(f"{AFTER}\nEnjoy it.")})
    assert len(helper.requests) == 1

    press(client, page_path(), "again"), work()
    press(client, page_path(), "rest"), work()
    assert len(helper.requests) == 4


def test_a_gap_that_is_reported_or_merged_since_is_no_longer_answered(gaps, edit, helper, client, report, owner):
    edit({"leave.md": note(AFTER)})

    merge_groups(gaps[2], into=gaps[1], by=owner)
    Probe.objects.all().delete()
    report(QUESTION)

    assert "0 of 2 are now answered" in client.get(page_path()).text


def test_each_team_sees_and_resolves_only_its_own(gaps, edit, helper, client, it, owner, outsider, signed_in):
    edit({"leave.md": note(AFTER)})
    other = signed_in(outsider)
    assert other.get(page_path()).url == other.get("/admin/answered/?edit=999").url == "/admin/answered/"

    hand_over(gaps[1], it, by=owner)

    assert "1 of 2 is now answered" in client.get("/admin/").text
    for page in (other.get("/admin/"), other.get(page_path()), other.get(console_path(gaps[1]))):
        assert not re.search(r"leave\.md|carry over|Sick leave needs", page.text)
    press(other, page_path(), "resolve", keep="on", gap=[str(gap.pk) for gap in gaps])
    assert open_questions() == {QUESTION, TAKEN}


def test_an_erased_question_is_not_sent_and_its_replies_go(gaps, edit, helper):
    erase(user=TAKEN)
    edit({"leave.md": note(AFTER)})
    erase(user=SICK)

    assert {request.json["question"] for request in helper.requests} == {QUESTION, SICK}
    assert list(Recheck.objects.values_list("group__question", flat=True)) == [QUESTION]
    NoteEdit.objects.update(noticed_at=timezone.now() - timedelta(days=15))
    drop_old_text()
    assert not Recheck.objects.exists()


def test_the_page_takes_as_many_queries_for_one_gap_as_for_three(gaps, edit, helper, client):
    edit({"leave.md": note(AFTER)})

    def queries(path):
        client.get(path)
        with CaptureQueriesContext(connection) as captured:
            client.get(path)
        return len(captured)

    three = queries(page_path())
    Recheck.objects.exclude(group=gaps[0]).delete()

    assert queries(page_path()) == three


def test_write_next_stops_blaming_an_agent_that_answers_after_the_edit(edit, gaps, helper):
    store_work()
    edit({"leave.md": note(AFTER)})
    store_work()
    assert set(GapWork.objects.filter(cause=Cause.ANSWERED).values_list("group__question", flat=True)) == set(REPLIES)


def test_gaps_that_a_revert_reopened_are_offered_when_the_edit_is_back(gaps, edit, helper, client, notes, monkeypatch):
    monkeypatch.setattr(loading, "REPLACED_SHARE", 100)  # as among many notes
    edit({"leave.md": note(AFTER)})
    press(client, page_path(), "resolve", keep="on")
    tonight(notes, "behaviour")
    answering, helper.reply = helper.reply, lambda request: (200, {"text": DECLINE})
    edit({"leave.md": note(BEFORE)})
    tonight(notes, "behaviour")
    assert len(open_questions()) == 3

    helper.reply = answering
    edit({"leave.md": note(AFTER)})

    assert "2 of 3 are now answered" in client.get("/admin/").text
    press(client, page_path(), "resolve")
    assert open_questions() == {TAKEN}


def test_home_leads_with_what_there_is_to_resolve_and_then_the_pages_say_what_was_done(
    gaps, edit, helper, client, notes
):
    edit({"leave.md": note(AFTER)})
    assert "2 of 3 are now answered" in client.get("/admin/").context["panels"][0]

    assert "2 gaps resolved, 1 still open" in press(client, page_path(), "resolve", keep="on").text

    assert "2 kept fixes will be checked from the next audit" in client.get("/admin/audit/behaviourtest/").text
    tonight(notes, "behaviour")
    assert "will be checked" not in client.get("/admin/audit/behaviourtest/").text


def test_the_projects_agent_can_be_asked_from_a_gaps_page_whoever_owns_it(helper, report, client, it, project):
    path, ask = console_path(report(QUESTION)), {"do": "ask", "agent": helper.row.pk}
    Agent.objects.update(team=it, project=Project.objects.create(name="other"))
    assert client.post(path, ask).status_code != 302

    Agent.objects.update(project=project)

    assert "Ask the agent again" in client.get(path).text
    assert client.post(path, ask).status_code == 302
