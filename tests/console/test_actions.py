"""Actions need no request, and a page shows their forms again with what was typed."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from audit.admin.fixes import AskAgain
from audit.models import Fix
from feedback.gaps.admin.actions import MergeTicked, Resolve, ResolveAndOpenNext, SnoozeGap, Split
from feedback.gaps.models import GapGroup
from kebivo.console.actions import perform
from kebivo.console.work_actions import Assign, Claim, Comment, HandOver, Snooze
from kebivo.core.links import console_path
from kebivo.core.models import Agent, Token
from kebivo.lib.errors import Conflict, Refusal
from knowledge.models import ProjectLink

GAPS = "/admin/feedback/gapgroup/"


@pytest.fixture
def notes(handbook, project):
    handbook.write({"leave.md": "# Leave\n\nEveryone gets 25 days."}).audit()
    ProjectLink.objects.create(project=project, knowledge_base=handbook.row)


@pytest.fixture
def agent(hr):
    return Agent.objects.create(name="helper", team=hr, endpoint_type="command")


@pytest.mark.parametrize(
    ("action", "data", "cause"),
    [
        (Comment, {"note": "x" * 5001}, "The note may have at most 5,000 characters."),
        (Comment, {"note": " \0 "}, "Write the comment first."),
        (Snooze, {}, "Choose the day on which it comes back."),
        (SnoozeGap, {}, "Choose a day, or how many more times it must be asked."),
        (SnoozeGap, {"day": "soon"}, "Write the day like 2027-03-04."),
        (SnoozeGap, {"day": "3000-01-01"}, "That day is too far off."),
        (SnoozeGap, {"times": "0"}, "The times must be a whole number, 1 or more."),
        (SnoozeGap, {"times": "9" * 30}, "The times must be a whole number, 1 or more."),
        (HandOver, {}, "Choose the team from the list."),
        (HandOver, {"team": "9" * 30}, "Choose the team from the list."),
        (Assign, {"person": "x"}, "Choose the person from the list."),
        (AskAgain, {"agent": "1"}, "Choose the agent from the list."),
        (Split, {"wording": ["9" * 30]}, "Tick the wordings that ask something else, and leave at least one here."),
    ],
)
def test_bad_input_is_refused_in_a_sentence_and_changes_nothing(report, owner, action, data, cause):
    group = report()
    history = group.history.count()

    with pytest.raises(Refusal) as raised:
        perform(action, group, owner, data)

    assert (type(raised.value), str(raised.value), group.history.count()) == (Refusal, cause, history)


def test_a_line_break_counts_as_one_character(report, owner):
    group = report()

    perform(Comment, group, owner, {"note": "x\r\n" * 2500})

    assert group.history.last().text == ("x\n" * 2500).strip()


def test_assigning_compares_with_the_stored_item_and_not_the_callers_copy(report, owner):
    group = report()
    perform(Claim, GapGroup.objects.get(), owner, {})

    with pytest.raises(Conflict, match="since you opened it"):
        perform(Assign, group, owner, {"person": "", "was": ""})


@pytest.mark.parametrize("action", [Resolve, ResolveAndOpenNext])
def test_a_sub_form_is_saved_with_its_action_or_neither_is(notes, report, owner, action):
    group = report()

    with pytest.raises(Refusal, match="There is no note"):
        perform(action, group, owner, {"fix_note": "gone.md"})
    assert GapGroup.objects.get().status == "open"

    perform(action, group, owner, {"fix_note": "leave.md", "must_contain": "25 days\r\n\r\n a year "})
    assert Fix.objects.values_list("group__status", "must_contain").get() == ("resolved", ["25 days", "a year"])


def test_resolving_in_bulk_keeps_the_earlier_fix(notes, handbook, report, owner, signed_in):
    group = report()
    Fix.objects.create(group=group, knowledge_base=handbook.row, note_path="leave.md", doubt="It is stale.")

    signed_in(owner).post(GAPS, {"action": "resolve", "_selected_action": group.pk})

    assert Fix.objects.values_list("group__status", "note_path", "doubt").get() == ("resolved", "leave.md", "")


def test_ticked_gaps_merge_into_the_most_asked_or_not_at_all(report, owner, other_project, signed_in):
    rare, common, _ = report("rare"), report("common"), report("common")
    report("elsewhere", project=other_project)

    with pytest.raises(Refusal, match="of one project"):
        perform(MergeTicked, GapGroup.objects.all(), owner, {})
    assert not GapGroup.objects.exclude(merged_into=None).exists()

    client = signed_in(owner)
    assert "Tick between" in client.post(GAPS, {"action": "merge", "_selected_action": rare.pk}, follow=True).text
    assert client.post(GAPS, {"action": "merge", "_selected_action": [rare.pk, common.pk]}).url == console_path(common)
    late = client.post(console_path(rare), {"do": "resolve", "note": "My words"}, follow=True).text
    assert "Nothing was changed." in late
    assert "You had written: My words" in late


def test_a_refusal_keeps_what_was_typed_but_shows_who_has_it_now(notes, agent, report, owner, signed_in):
    group = report()
    perform(Claim, group, owner, {})
    typed = {"note": "My words", "day": "2031-05-06", "times": "7", "fix_note": "lea", "must_contain": "25 days"}

    reply = signed_in(owner).post(console_path(group), {"do": "assign", "was": "", "nightly": "on", **typed})

    assert reply.status_code == 409
    assert all(re.search(rf'name="{name}"[^>]*(value="|>\s*){text}', reply.text) for name, text in typed.items())
    assert 'name="nightly" checked' in reply.text
    assert f'name="was" value="{owner.pk}"' in reply.text


def test_the_bulk_page_carries_the_selection_and_what_was_typed(report, owner, signed_in):
    ticked = [str(report(question).pk) for question in "ab"]
    data = {"action": "snooze", "_selected_action": ticked, "select_across": "1", "asked": "1", "note": "My words"}

    page = signed_in(owner).post(GAPS, data).text

    assert re.findall(r'name="_selected_action" value="(.*?)"', page) == ticked
    assert all(text in page for text in ('name="select_across" value="1"', "My words", "2 left unchanged"))


def table_of(sql):
    """That of the query itself, and not of a subquery among its columns."""
    outer = (found for found in re.finditer(r'FROM "(\w+)"', sql) if not is_nested(sql[: found.start()]))
    return next((found[1] for found in outer), None)


def is_nested(start):
    return start.count("(") > start.count(")")


def test_a_gaps_page_loads_each_thing_once(notes, agent, report, owner, signed_in):
    client, page = signed_in(owner), console_path(report())

    with CaptureQueriesContext(connection) as queries:
        assert '<option value="leave.md">' in client.get(page).text

    tables = [table_of(query["sql"]) for query in queries]
    assert tables.count("feedback_gapgroup") == 2  # the gap, and those that were merged into it
    for table in ("knowledge_knowledgebase", "core_agent", "audit_fix", "feedback_topic"):
        assert tables.count(table) == 1, table


def test_only_an_administrator_makes_a_token(owner, administrator, project, signed_in):
    fields = {"project": project.pk, "scopes": ["feedback:gap"], "name": "new"}

    assert signed_in(owner).post("/admin/core/token/add/", fields).status_code == 403
    assert "required" in signed_in(administrator).post("/admin/core/token/add/", {**fields, "scopes": []}).text
    assert not Token.objects.filter(name="new").exists()
