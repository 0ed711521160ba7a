"""Each question counts once, with one outcome, by every way in."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from audit.conversations.stream import LogPath
from audit.models import CountedQuestion, CountedReply, Position, PostedEvent, QuestionText
from audit.quality.intake import take_in_past
from audit.quality.placing import place_all
from audit.quality.rates import weekly_counts
from audit.retention import drop_old_text
from feedback.gaps.grouping.reports import group_pending
from feedback.gaps.models import GapGroup, Report
from kebivo.core.models import Delivery, Project
from kebivo.site.erasure import erase
from knowledge.models import KnowledgeBase, ProjectLink
from tests.support import otel
from tests.support.answer_rate import outcomes
from tests.support.conversations import (
    ANSWER,
    DECLINE,
    DISPUTE,
    FOLLOW_UP,
    HAND_OFF,
    LEAVE,
    THANKS,
    VPN,
    go_quiet,
    live,
    talk,
)

WELCOME, SORRY = "You're welcome!", "Sorry about that. It is sixteen weeks."
REPORTED = {"type": "tool", "tool": "report_knowledge_gap", "text": "accepted"}


def audit(handbook):
    handbook.audit("notes,drift", now=timezone.now())
    return outcomes()


def send_spans(client, *spans):
    assert client.post("/v1/traces", otel.traces(*spans), "application/json").status_code == 200


def worker():
    go_quiet()
    return outcomes()


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        (["Hello!", "Hi! How can I help?", LEAVE, ANSWER, THANKS, WELCOME], ["answered"]),
        (["hello", "Hi!", "Hi there, how are you?", "Fine.", "Vielen Dank!", "Gern."], []),
        (["hi, parking?", ANSWER], ["answered"]),
        ([LEAVE], []),
        ([LEAVE, ANSWER, FOLLOW_UP, DECLINE, VPN, HAND_OFF], ["answered", "missed", "missed"]),
        ([LEAVE, ANSWER, DISPUTE, SORRY], ["disputed"]),
        ([LEAVE, "Could you tell me which country you work in?", "Germany", DECLINE], ["missed"]),
        ([LEAVE, ANSWER, {"type": "rating", "rating": "down"}], ["disputed"]),
        ([LEAVE, DECLINE, {"type": "rating", "rating": "down"}], ["missed"]),
        ([LEAVE, REPORTED, ("assistant", ANSWER)], ["missed"]),
        ([LEAVE, REPORTED | {"tool": "submit_knowledge_correction"}, ("assistant", ANSWER)], ["answered"]),
    ],
)
def test_what_counts_and_as_what(chat, handbook, turns, expected):
    events = live(*turns)
    chat.push(events)
    assert worker() == expected
    assert audit(handbook.log(*events)) == expected
    Position.objects.all().delete()
    assert audit(handbook.log(*events, name="sales/copy.jsonl")) == expected


@pytest.mark.parametrize("order", [(0, 1, 2, 3, 4, 5), (5, 4, 3, 2, 1, 0), (2, 3, 0, 5, 1, 4), (0, 1, 5, 4, 3, 2)])
def test_pieces_in_any_order(chat, order):
    events = live(LEAVE, ANSWER, DISPUTE, SORRY, VPN, DECLINE)
    for place in order:
        chat.push([events[place]])
        go_quiet()
    assert outcomes() == ["disputed", "missed"]


def test_a_trace_that_learns_its_conversation_late_counts_once(api):
    send_spans(api(), otel.span(1, otel.chat(LEAVE, ANSWER), parent=99))
    go_quiet()
    send_spans(api(), otel.root({"session.id": "c1"}))
    assert worker() == ["answered"]
    history = [otel.said("user", LEAVE), otel.said("assistant", ANSWER), otel.said("user", DISPUTE)]
    send_spans(api(), otel.span(2, otel.chat(history, SORRY) | {"session.id": "c1"}, trace=2))
    assert worker() == ["disputed"]


def test_an_audit_that_comes_before_the_worker_counts_nothing_twice(chat, handbook, project, other_project):
    ProjectLink.objects.create(project=other_project, knowledge_base=handbook.row)
    chat.push(live(LEAVE, ANSWER))
    assert audit(handbook) == worker() == ["answered"]
    assert (CountedQuestion.objects.get().project, CountedReply.objects.count()) == (project, 1)


def test_knowledge_bases_that_share_transcripts_count_once(handbook):
    handbook.write({"a.md": "# A"}).log(*live(LEAVE, ANSWER))
    audit(handbook)
    handbook.row = KnowledgeBase.objects.create(name="other", path=handbook.row.path, activity=handbook.row.activity)
    assert audit(handbook) == ["answered"]


def test_a_dispute_in_a_later_file_changes_the_earlier_question(chat, handbook):
    events = live(LEAVE, ANSWER, DISPUTE, SORRY)
    assert audit(handbook.log(*events[:2])) == ["answered"]
    assert audit(handbook.log(*events[2:], name="sales/next.jsonl")) == ["disputed"]


def test_history_that_each_request_repeats_counts_once(chat, handbook):
    said = [LEAVE, ANSWER, DISPUTE, SORRY, VPN, DECLINE]
    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(said)]
    for end in (2, 4, 6):
        time = (timezone.now() - timedelta(minutes=10 - end)).isoformat()
        request = {"messages": messages[:end], "session_id": "c1", "timestamp": time}
        audit(handbook.log(request, name=f"sales/{end}.jsonl"))
    assert outcomes() == ["disputed", "missed"]


def test_it_needs_neither_notes_nor_gaps_and_leaves_out_kebivos_own_tests(api, project, other_project, handbook):
    ProjectLink.objects.create(project=other_project, knowledge_base=handbook.row)
    Project.objects.filter(pk=other_project.pk).update(find_gaps=False)
    test = {"gen_ai.conversation.id": "kebivo-test-1"}
    spans = otel.span(1, otel.chat(LEAVE, DECLINE)), otel.span(2, otel.chat(VPN, ANSWER) | test, trace=2)
    for each in (project, other_project):
        send_spans(api(project=each), *spans)
    assert worker() == ["missed", "missed"]
    assert {row.project for row in CountedQuestion.objects.all()} == {project, other_project}
    assert Report.objects.get().project == project


@pytest.mark.parametrize("ids", [{"message_id": "c1/1"}, {"conversation_id": "c1"}, {"question": LEAVE}])
@pytest.mark.parametrize("is_pushed", [True, False])
def test_a_thumb_changes_the_outcome_until_it_is_taken_back(chat, handbook, ids, is_pushed):
    chat.push(live(LEAVE, ANSWER)) if is_pushed else audit(handbook.log(*live(LEAVE, ANSWER)))
    assert worker() == ["answered"]
    chat.rate("down", user_reference="ann", **ids)
    chat.rate("up", user_reference="bob", **ids)
    assert worker() == ["disputed"]
    chat.rate("up", user_reference="ann", **ids)
    assert worker() == audit(handbook) == ["answered"]


def test_a_thumb_that_leaves_its_log_was_taken_back(chat, handbook):
    events = live(LEAVE, ANSWER, {"type": "rating", "rating": "down"})
    assert audit(handbook.log(*events)) == ["disputed"]
    (handbook.folder.with_name("logs") / "sales/log.jsonl").unlink()
    assert audit(handbook.log(*events[:2])) == ["answered"]


def test_a_rating_stands_for_its_question_until_the_conversation_comes(chat, handbook):
    chat.rate("up", question=VPN)
    chat.rate("down", question=LEAVE, conversation_id="c1")
    assert worker() == audit(handbook) == ["answered", "disputed"]
    chat.push(live(LEAVE, ANSWER))
    assert worker() == audit(handbook) == ["disputed", "answered"]


@pytest.mark.parametrize("agent_is_first", [True, False])
def test_a_miss_that_only_the_agent_reported(chat, agent_is_first):
    events = live(LEAVE, ANSWER, VPN, "Run the script on the wiki.")
    chat.push(events[2:] if agent_is_first else events)
    go_quiet()
    chat.report("Length of parental leave", conversation_id="c1")
    chat.report("Is there a canteen?", conversation_id="unknown")
    chat.report(VPN)
    group_pending()
    chat.push(events)
    assert worker() == ["missed", "answered"]


@pytest.mark.parametrize("how", ["user", "conversation", "age"])
def test_the_counts_outlive_all_that_leads_to_a_person(chat, hr, how):
    chat.push(live(LEAVE, ANSWER, user_reference="ann"))
    go_quiet()
    if how == "age":
        PostedEvent.objects.update(received_at=timezone.now() - timedelta(days=31))
        CountedQuestion.objects.update(counted_at=timezone.now() - timedelta(days=31))
        drop_old_text()
    else:
        erase(**{how: "ann" if how == "user" else "c1"})
    row = CountedQuestion.objects.get()
    assert not any((row.session, row.event_id, row.log, row.asker, row.wording, row.words, QuestionText.objects.all()))
    assert outcomes() == ["answered"]


def test_past_conversations_fill_their_own_weeks_and_disturb_nobody(project, hr_mail, report, tmp_path):
    report(LEAVE)
    GapGroup.objects.update(status="resolved", resolved_at=timezone.now())
    Delivery.objects.all().delete()
    starts = [timezone.now() - timedelta(weeks=weeks) for weeks in (3, 1)]
    events = talk(LEAVE, DECLINE, VPN, DECLINE, start=starts[0]) + talk(LEAVE, ANSWER, session="c2", start=starts[1])
    (log := tmp_path / "past.jsonl").write_text("\n".join(map(json.dumps, events)))

    taken = take_in_past(project, paths=[LogPath(str(log))])
    take_in_past(project, records=events)
    group_pending()
    place_all()

    assert (taken.questions, taken.misses) == (3, 2)
    assert [week.rate for week in weekly_counts(project, weeks=4)[0].weeks.values()] == [0, None, 1, None]
    found = GapGroup.objects.values_list("question", "status", "occurrence_count")
    assert sorted(found) == [(VPN, "open", 1), (LEAVE, "resolved", 2)]
    assert not Delivery.objects.exists()
