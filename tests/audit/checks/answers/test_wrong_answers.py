"""Which replies are wrong answers, with no judge."""

import json
import os
from datetime import timedelta

import pytest
from django.utils import timezone

from audit.checks.answers import replies
from audit.checks.answers.evidence import question_of
from audit.checks.answers.replies import Exchange, parts_of
from audit.context import Audit
from audit.conversations.ingest import record_activity
from audit.models import Exemption, Finding
from audit.reporting.terminal import as_json, as_plain_text
from audit.running import run_audit
from kebivo.core.models import Agent
from knowledge.earlier_texts import drop_expired_texts
from knowledge.index import Index
from knowledge.models import EarlierText, KnowledgeBase
from knowledge.search.library import Library
from tests.support.answers import QUESTION, asked, days, drift, leave_note, wrong_answers
from tests.support.audits import FRESH, NOW
from tests.support.conversations import YESTERDAY


@pytest.fixture
def leave(handbook):
    return handbook.write({"hr/leave.md": leave_note()})


def flagged(handbook, *events, checks="drift", **options):
    return wrong_answers(handbook.log(*events).audit(checks, **options))


def test_a_wrong_answer_names_the_reply_and_the_line_in_every_output(leave):
    leave.log(*asked(QUESTION, f"Hello! {days(20)} Enjoy.", session="a"), *asked(QUESTION, days(25)))
    leave.log(*asked("What is the wifi called?", "The guest network has 3 days of access."))
    outcome = leave.log(*asked(QUESTION, days("twenty"), session="b")).audit("drift")

    [found] = json.loads(as_json("handbook", outcome))["findings"]
    assert found["code"] == "wrong_answer"
    assert (found["path"], found["line"], found["event_ids"]) == ("hr/leave.md", 10, ["a/1", "b/1"])
    assert (found["tier"], found["count"]) == ("local", 2)
    assert as_plain_text("handbook", outcome).splitlines()[0] == (
        f"hr/leave.md:10: The reply says “{days('twenty')}” but the note says “{days(25)}”"
        " (2 times, found by local models)"
    )
    assert drift(outcome)[0] == "red"
    assert drift(outcome)[1].startswith("Drift: 1 wrong answer; answers checked only for plain contradictions")
    report = (leave.folder / "_audit/reports/2026-06-02/drift.md").read_text()
    assert "line 10 · agent `sales` · events `a/1, b/1` · 2 times · found by local models" in report
    assert "days" not in report


def test_a_green_line_says_how_little_was_checked(leave):
    assert drift(leave.log(*asked(QUESTION, days(25))).audit("drift")) == (
        "green",
        "Drift: none across 1 message; answers checked only for plain contradictions, "
        "with notes searched by keywords alone",
    )


def test_a_sentence_model_that_fails_to_load_makes_the_line_amber(leave, settings, tmp_path):
    settings.EMBEDDING_MODEL = str(tmp_path)
    light, text = drift(leave.log(*asked(QUESTION, days(25))).audit("drift"))
    assert (light, text.rpartition("; ")[2]) == ("amber", "the sentence model could not be loaded")


def test_a_bare_folder_needs_no_database(tmp_path):
    (tmp_path / "leave.md").write_text(leave_note())
    log = tmp_path / "log.jsonl"
    log.write_text("\n".join(map(json.dumps, asked(QUESTION, days(20)))))
    base = KnowledgeBase(name="bare", path=str(tmp_path))

    outcome = run_audit(Audit(knowledge_base=base, now=NOW, is_dry=True, activity=[{"path": str(log)}]), ["drift"])

    assert [flag.path for flag in wrong_answers(outcome)] == ["leave.md"]


def test_pushed_replies_are_checked_but_not_those_to_kebivos_own_tests(leave):
    events = [*asked(QUESTION, days(20), session="pushed"), *asked(QUESTION, days(21), session="kebivo-test-1")]
    record_activity(leave.row, [event | {"time": YESTERDAY.timestamp() + n} for n, event in enumerate(events)])

    assert [flag.event_ids for flag in wrong_answers(leave.audit("drift"))] == [["pushed/1"]]


def test_a_retired_note_contradicts_nothing(leave):
    leave.write({"hr/leave.md": leave_note().replace("active", "archived")})
    assert flagged(leave, *asked(QUESTION, days(20))) == []


def test_an_agent_is_held_only_to_the_folders_that_it_reads(leave):
    leave.write({"uk/leave.md": leave_note(), "it/vpn.md": f"{FRESH}# VPN\n\nUse the client.\n"})
    for name, reads in (("helpdesk", ["it/"]), ("london", ["uk/"])):
        Agent.objects.create(name=name, reads=reads)
        leave.log(*asked(QUESTION, days(20), agent=name))

    assert [(flag.agent, flag.path) for flag in flagged(leave)] == [("london", "uk/leave.md")]


@pytest.mark.parametrize(
    ("tool", "is_wrong"),
    [("get_entitlement", False), ("search_contracts", False), ("search", True), ("kbLookup", True)],
)
def test_a_value_that_was_looked_up_for_this_user_is_right_but_not_one_from_a_search(leave, tool, is_wrong):
    result = {"type": "tool", "tool": tool, "text": '{"annual_days": 20}'}
    assert bool(flagged(leave, *asked(QUESTION, result, ("assistant", days(20))))) == is_wrong


def test_one_users_lookup_excuses_no_other_users_reply(leave):
    result = {"type": "tool", "tool": "get_entitlement", "text": '{"annual_days": 20}'}
    events = [*asked(QUESTION, result, ("assistant", days(20))), *asked(QUESTION, days(20), session="other")]
    assert [flag.event_ids for flag in flagged(leave, *events)] == [["other/1"]]


@pytest.mark.parametrize(
    ("fields", "is_wrong"),
    [
        ({"value": "20 days", "team": "hr"}, False),
        ({"value": "20 days", "team": "it"}, False),
        ({"value": "2 days", "team": "hr"}, True),
        ({"agent": "sales", "team": "it"}, False),
        ({"agent": "other", "team": "it"}, True),
    ],
)
def test_an_exception_of_the_agents_team_or_the_notes_allows_it(leave, hr, it, fields, is_wrong):
    Agent.objects.create(name="sales", team=it)
    Exemption.objects.create(code="wrong_answer", **fields | {"team": {"hr": hr, "it": it}[fields["team"]]})
    assert bool(flagged(leave, *asked(QUESTION, days(20)))) == is_wrong


@pytest.mark.parametrize("reply", [days(20), f"{days(19)} See [[us-leave]]."])
def test_a_reply_from_a_knowledge_base_that_shares_the_transcripts_is_left_to_that_one(leave, tmp_path, reply):
    (folder := tmp_path / "us").mkdir()
    (folder / "us-leave.md").write_text(leave_note(20))
    leave.log(*asked(QUESTION, reply))
    KnowledgeBase.objects.create(name="us", path=str(folder), activity=leave.row.activity)

    assert flagged(leave) == []


def test_the_same_deadline_for_something_else_excuses_nothing(handbook):
    invoices = f"{FRESH}# Invoices\n\nYour invoice will be checked in 2-4 business days, and then paid by transfer.\n"
    badges = f"{FRESH}# Badges\n\nSecurity will check a lost badge's photo and reply within 9 business days.\n"
    handbook.write({"invoices.md": invoices, "badges.md": badges})
    events = asked("How long until my invoice is checked?", "Your invoice will be checked in 9 business days.")

    assert [flag.path for flag in flagged(handbook, *events)] == ["invoices.md"]


def test_the_end_of_a_very_long_reply_is_checked(leave):
    filler = "Please plan ahead with your colleagues, and be kind.\n\n" * 2_500
    [flag] = flagged(leave, *asked(QUESTION, filler + days(20)))
    assert flag.details["excerpt"][1] == ("20 days", True)


@pytest.mark.parametrize("text", ["word " * 900, "A sentence. " * 400, "字" * 5_000, "One.\n\nTwo.\n" * 500])
def test_the_parts_of_a_reply_leave_nothing_out(text):
    parts = list(parts_of(text))
    assert "".join("".join(parts).split()) == "".join(text.split())
    assert max(map(len, parts)) <= replies.PART


@pytest.mark.parametrize(
    ("question", "leans"),
    [("And for interns?", True), ("Does that cover public holidays?", True), ("When is the Leeds office open?", False)],
)
def test_a_follow_up_takes_the_question_before_it(question, leans):
    assert (QUESTION in question_of(Exchange("", question, QUESTION))) == leans


def test_equal_replies_are_sought_once_and_those_with_nothing_plain_never(leave, monkeypatch):
    sought, find = [], Library.find
    monkeypatch.setattr(Library, "find", lambda self, texts, **how: sought.extend(texts) or find(self, texts, **how))
    leave.log(*asked("Thanks!", "You're welcome.")).audit("drift")
    assert sought == []

    flagged(leave, *(event for _ in range(30) for event in asked(QUESTION, days(25))))

    assert sorted(sought) == [days(25), f"{QUESTION}\n{days(25)}"]


def test_replies_past_the_limit_are_counted_in_the_line(leave, monkeypatch):
    monkeypatch.setattr(replies, "MOST_PLAIN", 1)
    for reply in (days(25), days(20), days(25), days(21)):
        leave.log(*asked(QUESTION, reply))

    light, text = drift(leave.audit("drift"))

    assert (light, text.rpartition("; ")[2]) == ("amber", "2 replies past the limit for checking answers")


# After a note has changed


def change(handbook, text, *, ago=timedelta(minutes=10)):
    at = timezone.now() - ago
    handbook.write({"hr/leave.md": text})
    os.utime(handbook.folder / "hr/leave.md", (at.timestamp(),) * 2)
    return at


@pytest.mark.parametrize(("checks", "is_dry"), [("notes,drift", False), ("drift", False), ("drift", True)])
def test_the_old_answer_is_stale_after_a_change_and_was_right_before_it(leave, checks, is_dry):
    leave.audit()
    at, minute = change(leave, leave_note(28)), timedelta(minutes=1)
    for session, number, start in (("was", 25, at - minute), ("is", 25, at + minute), ("never", 9, at - minute)):
        leave.log(*asked(QUESTION, days(number), session=session, start=start))

    flags = {flag.event_ids[0]: flag for flag in flagged(leave, checks=checks, is_dry=is_dry, now=timezone.now())}

    assert {name: flag.details.get("changed_on") for name, flag in flags.items()} == {
        "is/1": str(at.date()),
        "never/1": None,
    }
    assert flags["is/1"].message.endswith(f"what the note said until {at.date()}, so the agent's index is stale.")
    assert flags["is/1"].details["earlier_text"] == days(25)


def test_the_same_figure_for_another_kind_of_leave_does_not_excuse_a_misquote(leave):
    leave.write({"hr/study.md": f"{FRESH}# Exams\n\nApprentices get 20 days of study leave for their exams.\n"})

    [flag] = flagged(leave, *asked(QUESTION, days(20)))

    assert flag.path == "hr/leave.md"


def test_a_reply_from_before_any_note_spoke_of_it_was_not_wrong(handbook):
    handbook.write({"other.md": FRESH}).audit()
    at = change(handbook, leave_note())
    events = asked(QUESTION, days(20), start=at - timedelta(minutes=1))
    assert flagged(handbook, *events, checks="notes,drift", now=timezone.now()) == []


def test_an_earlier_text_is_kept_once_and_for_90_days(leave):
    leave.audit()
    change(leave, leave_note(28), ago=timedelta(days=400))  # as a copy that keeps its file's time
    for _ in range(2):
        leave.audit()
    [kept] = EarlierText.objects.all()
    assert (kept.text, kept.until.date()) == (leave_note(25), timezone.now().date())

    for age, left in ((89, 1), (91, 0)):
        EarlierText.objects.update(until=timezone.now() - timedelta(days=age))
        assert len(Index(leave.row, will_save=False).earlier_of("hr/leave.md")) == left
        drop_expired_texts()
        assert EarlierText.objects.count() == left
    assert not Finding.objects.exists()


def test_a_moved_note_is_no_newer_for_it(leave):
    leave.audit()
    (leave.folder / "hr/leave.md").rename(leave.folder / "hr/holiday.md")
    assert [flag.path for flag in flagged(leave, *asked(QUESTION, days(20)), checks="notes,drift")] == ["hr/holiday.md"]
