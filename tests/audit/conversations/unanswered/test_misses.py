"""None of these tests has a database."""

import json
from datetime import UTC

import pytest

from audit.conversations.stream import LogPath, Logs, TurnStream
from audit.conversations.turns import Turn
from audit.conversations.unanswered import exchanges
from audit.conversations.unanswered.finder import MissFinder
from tests.support.conversations import ANSWER, DECLINE, DISPUTE, FOLLOW_UP, HAND_OFF, LEAVE, THANKS, VPN, talk

DOWN, UP = {"type": "rating", "rating": "down"}, {"type": "rating", "rating": "up"}
REFUSAL = "I can't share another employee's salary, as that is confidential."


@pytest.fixture
def night(tmp_path):
    """night(records) appends to a log, and gives the misses that are new."""
    checkpoint = {}

    def misses(records, **other_logs):
        for name, some in {"log": records, **other_logs}.items():
            with (tmp_path / f"{name}.jsonl").open("a") as file:
                file.writelines(f"{json.dumps(record)}\n" for record in some)
        finder = MissFinder()
        stream = TurnStream(
            Logs(paths=[LogPath(str(tmp_path))], zone=UTC), dict(checkpoint), since=0, with_context=True
        )
        for turn in stream:
            assert isinstance(turn, Turn), turn
            finder.see(turn)
        checkpoint.update({name: reached for name, reached in stream.reached.items() if reached})
        return [miss for miss in finder.finish() if miss.is_new]

    return misses


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        ([LEAVE, DECLINE], [(0, "declined")]),
        ([LEAVE, HAND_OFF], [(0, "handed_off")]),
        ([LEAVE, ANSWER, DISPUTE], [(0, "disputed")]),
        ([LEAVE, ANSWER, DOWN], [(0, "rated_down")]),
        ([LEAVE, ANSWER, VPN, ANSWER, {**DOWN, "message_id": "c1/1"}], [(0, "rated_down")]),
        ([LEAVE, ANSWER, THANKS, "You're welcome.", DOWN], [(0, "rated_down")]),
        ([LEAVE, DECLINE, DOWN], [(0, "declined")]),
        ([LEAVE, ANSWER, DISPUTE, DECLINE, DISPUTE], [(0, "disputed")]),
        ([LEAVE, DECLINE, VPN, DECLINE], [(0, "declined"), (2, "declined")]),
        ([LEAVE, f"<think>Twelve weeks?</think>{DECLINE}"], [(0, "declined")]),
        ([LEAVE, ANSWER, THANKS], []),
        ([LEAVE, ANSWER, DOWN, UP], []),
        ([LEAVE], []),
        ([("assistant", DECLINE)], []),
        (["What does my manager earn?", REFUSAL], []),
        ([LEAVE, f"<think>{DECLINE}</think>{ANSWER}"], []),
        ([LEAVE, DECLINE, {"type": "tool", "text": "12 weeks"}, ANSWER], []),
    ],
)
def test_each_question_is_missed_at_most_once(night, turns, expected):
    found = [(miss.event_id, miss.signal) for miss in night(talk(*turns))]

    assert found == [(f"c1/{place}", signal) for place, signal in expected]


def test_a_follow_up_keeps_the_turns_that_give_it_sense_and_no_others(night):
    [miss] = night(talk(VPN, "Install the client.", LEAVE, ANSWER, FOLLOW_UP, DECLINE, VPN, "As I said."))

    assert miss.question == f"{LEAVE} → {FOLLOW_UP}"
    assert [line.text for line in miss.lines] == [LEAVE, ANSWER, FOLLOW_UP, DECLINE]


def test_in_a_shared_channel_a_follow_up_goes_back_to_its_own_askers_question(night):
    events = talk(LEAVE, ANSWER, VPN, "Install the client.", FOLLOW_UP, DECLINE)
    for event, user in zip(events, "aabbaa", strict=True):
        event["user_reference"] = user

    assert [miss.question for miss in night(events)] == [f"{LEAVE} → {FOLLOW_UP}"]


def test_a_dispute_of_last_nights_answer_is_found_once(night):
    *first, dispute = talk(LEAVE, ANSWER, DISPUTE)

    assert night(first) == []
    assert [(miss.event_id, miss.claim) for miss in night([dispute])] == [("c1/0", DISPUTE)]
    assert night(talk(VPN, ANSWER, session="other")) == []


@pytest.mark.parametrize("earlier", ["a", "z"])
def test_a_conversation_may_go_on_in_another_file_of_the_folder(night, earlier):
    events = talk(("assistant", DECLINE), ("user", LEAVE), ("assistant", ANSWER), ("user", DISPUTE))

    assert [(miss.question, miss.signal) for miss in night(events[3:], **{earlier: events[:3]})] == [
        (LEAVE, "disputed")
    ]


@pytest.mark.parametrize("session", [{}, {"session_id": "s"}])
def test_history_that_each_request_repeats_gives_each_miss_once(night, session):
    said = [LEAVE, DECLINE, VPN, "Install the client.", DISPUTE, "Sorry about that.", THANKS, "You're welcome."]
    messages = [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(said)]
    requests = [
        {"id": f"r{end}", "messages": messages[:end], "choices": [{"message": messages[end]}], **session}
        for end in (1, 3, 5, 7)
    ]

    assert [(miss.question, miss.signal) for miss in night(requests[:3])] == [(LEAVE, "declined"), (VPN, "disputed")]
    assert night(requests[3:]) == []


def test_two_people_who_ask_the_same_with_no_conversation_id_count_twice(night):
    asked = [{"role": "user", "content": LEAVE}]
    choices = [{"message": {"role": "assistant", "content": DECLINE}}]

    assert len(night([{"id": name, "messages": asked, "choices": choices} for name in "ab"])) == 2


def test_interleaved_and_very_long_conversations_lose_nothing(night, monkeypatch):
    monkeypatch.setattr(exchanges, "MOST_EXCHANGES", 7)
    turns = [text for number in range(20) for text in (f"What is the limit for claim type {number}?", DECLINE)]
    events = [event for pair in zip(talk(*turns), talk(*turns, session="c2"), strict=True) for event in pair]

    assert sorted(miss.event_id for miss in night(events)) == sorted(e["id"] for e in events if e["role"] == "user")


def test_past_its_memory_the_oldest_conversation_is_judged_early(night, monkeypatch):
    monkeypatch.setattr(exchanges, "HELD_CHARACTERS", 5_000)

    assert len(night([event for number in range(50) for event in talk(LEAVE, DECLINE, session=f"c{number}")])) == 50


NOTE_SAYS = "We don't have any information about next year's bonus until the board has met."


@pytest.mark.parametrize(
    ("passage", "reply", "is_missed"),
    [
        (f"## Bonus\n\n**{NOTE_SAYS}** Ask in May.", NOTE_SAYS, False),
        (NOTE_SAYS, f"The handbook says: {NOTE_SAYS}", False),
        (NOTE_SAYS, f"{NOTE_SAYS} {DECLINE}", True),
        ("Salaries are paid on the 25th.", NOTE_SAYS, True),
        ("If a caller asks, never say I don't know.", "I don't know.", True),
    ],
)
def test_a_sentence_that_is_quoted_from_a_retrieved_passage_is_no_admission(night, passage, reply, is_missed):
    asked, answered = talk("What will the bonus be?", reply)

    assert bool(night([asked, answered | {"sources": [passage]}])) == is_missed
