import csv
import gzip
import io
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.conversations.turns import AgentTurn, Rating, UserTurn
from tests.support.transcripts import SAVED_AT, Reading, json_lines

TOLD = ["user: Café price?", "agent: £49, or so.\nSee “plans”."]
PAIR = [["Question", "Answer"], ["Café price?", "£49, or so.\nSee “plans”."]]


def table(rows, delimiter=","):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    return lambda data, name="chats.csv", **options: Reading(tmp_path, {name: data}, **options)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.csv", table(PAIR).encode("utf-8-sig")),
        ("a.csv", table(PAIR, ";").encode("cp1252")),
        ("a.tsv", table(PAIR, "\t").encode("utf-16")),
        ("a.csv.gz", gzip.compress(table(PAIR, "|").encode(), mtime=0)),
        ("a.csv", "sep=;\nChats in June\n\n" + table([*PAIR, ["", ""]], ";")),
        ("a.txt", table(PAIR, "\t")),
        ("a.jsonl", json_lines(dict(zip(*PAIR, strict=True)))),
    ],
)
def test_a_table_is_read_however_it_was_saved(read, name, data):
    assert read(data, name).story == TOLD


@pytest.mark.parametrize(
    "header", ["prompt,completion", "User Message,Bot Response", "userQuery,aiResponse", "user,assistant", "Q,A"]
)
def test_a_question_and_its_answer_are_known_by_their_usual_headings(read, header):
    assert read(f"{header}\nPrice?,$49.").story == ["user: Price?", "agent: $49."]


def test_a_row_may_say_who_when_how_good_and_from_what(read):
    reading = read(
        "Message ID,Chat ID,Date,Time,Bot,User ID,Question,Answer,Feedback,Comment,Sources\n"
        'm1,c1,2026-06-01,14:30,hr,u7,Leave?,25 days.,👎,It is 28,"leave.md; https://x.example/a"',
        zone=ZoneInfo("Europe/Berlin"),
    )

    assert reading.story == [
        "user: Leave?",
        "sources: leave.md | https://x.example/a",
        "agent: 25 days.",
        "down: It is 28",
    ]
    time = datetime(2026, 6, 1, 12, 30, tzinfo=UTC).timestamp()
    assert {(turn.session, turn.agent, turn.user, turn.time) for turn in reading.turns} == {("c1", "hr", "u7", time)}
    assert reading.of(Rating)[0].message_id == reading.of(AgentTurn)[0].id == "m1"


def test_a_help_desks_rows_are_put_in_spoken_order_and_its_agents_are_people(read):
    reading = read(
        "ticket_id,created_at,author,author_type,body\n"
        "2,2026-06-01 10:05,Sam,Agent,It is 28.\n"
        "1,2026-06-01 10:03,Fin,Bot,Hello.\n"
        "1,2026-06-01 10:02,Bo,End-user,Hi\n"
        "2,2026-06-01 10:01,Fin,Bot,I'll ask a colleague.\n"
        "2,2026-06-01 10:01,Al,End-user,Leave?\n"
    )

    assert reading.story == [
        "user: Hi",
        "agent: Hello.",
        "user: Leave?",
        "agent: I'll ask a colleague.",
        "person: It is 28.",
    ]


def test_with_no_bot_the_agent_is_the_one_that_is_audited(read):
    assert read("speaker,text\ncustomer,Price?\nagent,$49.").story == ["user: Price?", "agent: $49."]


@pytest.mark.parametrize(
    ("heading", "cells", "thumbs"),
    [
        ("rating", ["1", "0", ""], [True, False]),
        ("rating", ["1", "-1", "0"], [True, False]),
        ("rating", ["1", "2", "3", "5", "0"], [False, False, True]),
        ("stars", ["1"], [False]),
        ("rating", ["4", "9"], [False, True]),
        ("Was helpful?", ["Yes", "no", "maybe"], [True, False]),
        ("thumbs_down", ["TRUE", "FALSE", "1", "0"], [False, False]),
    ],
)
def test_a_rating_is_read_on_its_columns_scale(read, heading, cells, thumbs):
    reading = read(table([["question", "answer", heading], *(["Price?", "$49.", cell] for cell in cells)]))

    assert [rating.is_up for rating in reading.of(Rating)] == thumbs


@pytest.mark.parametrize(
    ("cells", "day"),
    [(["03/04/2026", "25/04/2026"], "04-03"), (["03/04/2026", "04/25/2026"], "03-04"), (["46115"], "04-03")],
)
def test_a_date_is_read_as_its_column_writes_them(read, cells, day):
    reading = read(table([["date", "question", "answer"], *([cell, "Price?", cell] for cell in cells)]))

    [reply] = [turn for turn in reading.of(AgentTurn) if turn.text == cells[0]]
    assert (f"{datetime.fromtimestamp(reply.time, UTC):%m-%d}", reading.problem) == (day, "")


def test_a_row_of_totals_is_no_rating(read):
    assert read("question,answer,rating\nPrice?,$49.,1\n,,17").story == ["user: Price?", "agent: $49.", "up:"]


def test_a_date_with_two_readings_is_not_guessed(read):
    reading = read("date,question,answer\n03/04/2026,Price?,$49.")

    assert reading.of(AgentTurn)[0].time == SAVED_AT
    assert "'03/04/2026' on line 2 may have its day or its month first" in reading.problem


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        ("Ticket;Subject;Status\n1;Leave;open", "Its columns are 'Ticket', 'Subject', 'Status'. It needs `question`"),
        ("Mail nora@example.com,Done", "Its first row doesn't name its columns."),
        ("question,answer\nPrice?,$1,500\nHours?,Nine", "1 row could not be read, the first being on line 2"),
        ("role,text\nuser,Hi\nconcierge,Hello", "role 'concierge' aren't graded, the first being on line 3"),
        ("question,answer\nPrice?,\nHours?,", "It has conversations, but no reply."),
    ],
)
def test_what_cant_be_read_is_said(read, data, problem):
    assert problem in read(data).problem


def test_a_later_export_gives_only_its_new_rows(read):
    first = read("question,answer,rating\nPrice?,No idea.,down\nPrice?,No idea.,\n")
    later = read(
        "question,answer,rating\nHours?,Nine.,\nPrice?,No idea.,down\nPrice?,No idea.,\n", before=first.checkpoint
    )

    assert len(first.of(UserTurn)) == 2
    assert later.story == ["user: Hours?", "agent: Nine."]


def test_a_gzip_that_is_cut_short_keeps_its_whole_rows(read):
    rows = [["question", "answer"], *([f"Price {n}?", f"${n**5}."] for n in range(9_000))]

    assert "can't be read to its end" in read(gzip.compress(table(rows).encode())[:-200], "a.csv.gz").problem


WORDS = st.text('ab ,;|\t"\né', min_size=1, max_size=12).map(lambda text: f"a{text}b")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(WORDS, WORDS), min_size=1, max_size=4), st.sampled_from(",;\t|"))
def test_any_words_come_back_as_they_were_written(tmp_path_factory, pairs, delimiter):
    reading = Reading(tmp_path_factory.mktemp("logs"), {"a.csv": table([["question", "answer"], *pairs], delimiter)})

    assert [turn.text for turn in reading.turns] == [text for pair in pairs for text in pair]


def test_an_audit_finds_a_tables_unanswered_questions(handbook):
    handbook.log(
        "id,question,answer,rating",
        "1,How much leave do I get?,You get 25 days a year.,down",
        "2,Where is the office?,It is in Leeds.,up",
        name="sales/chats.csv",
    )

    [miss] = handbook.audit("drift", is_dry=True).results["drift"].misses

    assert (miss.event_id, miss.question, miss.signal) == ("1", "How much leave do I get?", "rated_down")


@pytest.mark.parametrize(
    "rows",
    [
        "ticket,time,role,text\n7,{0},user,Why?\n7,{0},bot,No idea.\n7,{0},user,How?\n7,{0},bot,No idea.\n",
        "time,question,answer\n{0},Why?,No idea.\n{0},Why?,No idea.\n",
    ],
)
def test_times_that_a_spreadsheet_has_respelled_make_nothing_new(read, rows):
    first = read(rows.format("2026-12-30 19:00:41"))

    assert len(first.story) == 4
    assert read(rows.format("30.12.2026 19:00"), before=first.checkpoint).story == []


def test_dates_under_an_unknown_heading_are_pointed_out(read):
    assert "The column 'eingang' has dates" in read("Eingang;Frage;Antwort\n15.06.2025 10:00;Wann?;Bald.\n").problem
    assert not read("Version;Frage;Antwort\n1.2.3;Wann?;Bald.\n").problem
