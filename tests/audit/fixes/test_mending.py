"""An answer that has just been written is not one that the agent missed."""

import pytest

from audit.fixes.edits.asking import ask_agent_in_turn
from audit.fixes.edits.queue import check_again
from audit.fixes.edits.reading import check_edits
from audit.fixes.gap_work import store_work
from audit.models import Recheck
from feedback.coverage.gaps import judge_gaps
from feedback.gaps.merging import merge_groups
from feedback.gaps.models import GapWork
from kebivo.core.links import console_path
from kebivo.core.models import Agent, Project
from knowledge.index import Index
from knowledge.search.chunking import cut_notes
from tests.support.fixes import LEAVE, QUESTION, note, tonight

UNTRIED, MISSED, ANSWERED = ("edited", ["hr"]), ("missed", ["hr", "it"]), ("answered", ["hr"])


def standing(group):
    judge_gaps()
    store_work()
    return GapWork.objects.get(group=group).cause, sorted(group.teams.values_list("name", flat=True))


@pytest.fixture
def write(notes, model, ranker):
    def and_read(text):
        Index(notes.write({"leave.md": note(text)}).row, will_save=True).save()
        cut_notes(model)

    return and_read


@pytest.fixture
def gap(write, report, agent, it):
    """HR's, reported by IT's agent. Its answer has just been written."""
    Agent.objects.update(team=it)
    Project.objects.update(grouping="exact", ask_after_edits=False)
    write("# Leave\n\nAsk your manager first.")
    group = report(QUESTION, agent_id="helper")
    standing(group)
    write(LEAVE)
    return group


def ask(agent, reply):
    agent.reply = lambda request: (200, {"text": reply})
    check_edits()
    check_again(list(Recheck.objects.all()))
    check_edits()
    ask_agent_in_turn(agent.row.pk)


def test_it_is_a_look_until_it_is_missed_again(gap, write, report, signed_in, owner):
    assert standing(gap) == UNTRIED  # the verdict came before the recheck
    check_edits()
    assert standing(gap) == UNTRIED
    for path in ("/admin/", console_path(gap)):
        assert "may be resolved" in signed_in(owner).get(path).text

    write(f"{LEAVE}\n\n## Parking\n\nA permit costs $5.")
    check_edits()
    assert standing(gap) == UNTRIED

    report(QUESTION, agent_id="helper")
    assert standing(gap) == MISSED


def test_a_merge_is_no_miss(write, report, agent, owner, request):
    other = report("Is there a pension scheme?", agent_id="helper")
    gap = request.getfixturevalue("gap")
    ask(agent, "Up to 5 days.")
    assert standing(gap) == ANSWERED

    merge_groups(other, into=gap, by=owner)

    assert standing(gap) == UNTRIED


def test_the_agents_team_has_it_only_while_the_agent_fails(gap, agent):
    ask(agent, "I'm sorry, I couldn't find that in the handbook.")
    assert standing(gap) == MISSED
    ask(agent, "Up to 5 days.")
    assert standing(gap) == ANSWERED


def test_a_failed_night_outdates_an_answer_on_the_page_and_in_lists(gap, agent, notes, signed_in, owner, hr_mail):
    ask(agent, "Up to 5 days.")
    client, path = signed_in(owner), console_path(gap)
    fix = {"fix_note": "leave.md", "must_contain": "5 days", "agent": agent.row.pk, "nightly": "on"}
    client.post(path, {"do": "resolve", **fix})
    tonight(notes, "behaviour")
    client.post(path, {"do": "reopen"})
    ask(agent, "Up to 5 days.")
    assert (standing(gap), "The agent answers this now" in client.get(path).text) == (ANSWERED, True)

    agent.reply = lambda request: (200, {"text": "No idea."})
    tonight(notes, "behaviour")

    assert (standing(gap), "The agent answers this now" in client.get(path).text) == (MISSED, False)
    assert "the agent missed it" in client.get(path).text
