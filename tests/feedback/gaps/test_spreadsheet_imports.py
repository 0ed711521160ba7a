"""Files that have been through a spreadsheet or a helpdesk."""

import io
import json
import os
import threading

import pytest
from django.core.management import CommandError, call_command
from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from feedback.gaps.models import GapGroup, Report
from feedback.gaps.transfer import importing, rows
from feedback.gaps.transfer.rows import read_rows

HELPDESK = 'Ticket ID,Subject,Created time,Updated,Tags\n7,Why?,2026-03-14 09:30,2026-04-01,"leave hr"\n'
IN_CODE_PAGES = {
    "windows-1251": ["Сколько дней отпуска можно перенести?", "Где взять справку о доходах?"],
    "windows-1250": ["Ile dni urlopu mi przysługuje?", "Gdzie złożyć wniosek o zwrot kosztów?"],
    "mac-roman": ["Où est le café de l’équipe?", "Puis-je télétravailler à l’étranger?", "Qui répond en été?"],
    "windows-1252": ["Wie viele Überstunden darf ich machen?", "Is the limit £150?"],
    "cp932": ["有給休暇は何日ありますか", "経費の申請方法を教えてください"],
}


@pytest.fixture
def load(project, tmp_path):
    def run(content, *args, errors=None):
        (tmp_path / "file").write_bytes(content if isinstance(content, bytes) else content.encode())
        out = io.StringIO()
        call_command("import_reports", "support", tmp_path / "file", *args, stdout=out, stderr=errors or io.StringIO())
        return out.getvalue()

    return run


def stored(*fields):
    return list(Report.objects.order_by("id").values_list(*fields, flat=len(fields) == 1))


@pytest.mark.parametrize("is_reversed", [False, True])
@pytest.mark.parametrize(
    ("column", "exported", "resaved"),
    [
        ("created_at", ["2026-03-14 09:30:15", "2026-03-14 09:30:45"], ["3/14/2026 9:30"] * 2),
        ("created_at", ["2026-03-14 09:30:15", "2026-03-14 09:31:00"], ["46095.39600694", "46095,39652778"]),
        ("source_event_id", ["1001", "1002"], ["1001.0", "1002.0"]),
        ("source_event_id", ["007", "008"], ["7", "8"]),
        ("source_event_id", ["1234567890123", "1234567890124"], ["1.23457E+12"] * 2),
        ("conversation_id", ["1234567890123", "55"], ["1.23457E+12", "55.0"]),
    ],
)
def test_a_file_that_was_mended_in_a_spreadsheet_adds_only_the_mended_row(load, column, exported, resaved, is_reversed):
    first, second = (resaved, exported) if is_reversed else (exported, resaved)

    def file(cells):
        return f"question;{column}\n" + "".join(f"Why?;{cell}\n" for cell in cells)

    assert "Imported 2 reports" in load(file(first))
    assert "Imported 1 report; 2 already there" in load(file(second) + "Mended?;\n")


def test_questions_whose_ids_were_shortened_alike_all_count_once(load):
    file = "question,source_event_id\na,1.23457E+12\nb,1.23457E+12\nc,1.23457E+12\n"

    assert [load(file), load(file)] == [
        "Imported 3 reports; 0 already there.\n",
        "Imported 0 reports; 3 already there.\n",
    ]


@pytest.mark.parametrize(
    ("column", "one", "other"),
    [
        ("created_at", "2026-03-14 09:30:15", "2026-03-14 09:30:45"),
        ("created_at", "2026-03-14 09:30", "2026-03-14 09:31"),
        ("created_at", "2026-03-14 09:30", ""),
        ("source_event_id", "1234567890123", "1234567890124"),
        ("user_reference", "1234567", "1234568"),
        ("tags", "hr", "it"),
    ],
)
def test_a_question_that_was_really_asked_again_counts(load, column, one, other):
    load(f"question,{column}\nWhy?,{one}\n")

    assert "Imported 1 report" in load(f"question,{column}\nWhy?,{other}\n")


TICKETS = "question,Opened,Labels,Ticket,Notes\n" + "".join(
    f"{question},2026-03-14 09:30,{labels},{ticket},{notes}\n"
    for question, labels, ticket, notes in [("Why?", "hr", 1, ""), ("Why?", "", 2, "Late"), ("How?", "it", "", "Soon")]
)
MORE_COLUMNS = ["tags=Labels", "source_event_id=Ticket", "context=Notes"]


@given(st.lists(st.sets(st.sampled_from(MORE_COLUMNS)), min_size=1, max_size=3), st.booleans())
@settings(max_examples=25)
def test_a_file_adds_its_rows_once_whichever_columns_are_chosen(load, choices, is_dated):
    with transaction.atomic():
        for chosen in [*choices, MORE_COLUMNS]:
            load(
                TICKETS, *(f"--column={each}" for each in [*chosen, "created_at=Opened" if is_dated else "created_at="])
            )

        assert sorted(stored("question", "source_event_id", "tags", "context")) == [
            ("How?", "", ["it"], "Soon"),
            ("Why?", "1", ["hr"], ""),
            ("Why?", "2", [], "Late"),
        ]
        transaction.set_rollback(True)


def test_what_a_further_column_adds_is_told_and_reaches_the_gap(load):
    load(TICKETS)

    assert "0 reports; 3 already there.\nAdded tags to 2 reports of those." in load(TICKETS, "--column=tags=Labels")
    assert GapGroup.objects.get(tags__name="hr").occurrence_count == 2


@pytest.mark.parametrize("column", ["tags", "source_event_id"])
def test_a_new_row_does_not_take_the_place_of_one_that_follows(load, column):
    load(f"question,{column}\nWhy?,\n")

    assert "Imported 1 report; 1 already there" in load(f"question,{column}\nWhy?,x\nWhy?,\n")
    assert [bool(value) for value in stored(column)] == [False, True]


def test_parting_tags_by_spaces_adds_no_row(load):
    load(file := "question,tags\nWhy?,leave hr\n")

    assert "1 already there" in load(file, "--tags-by-spaces")
    assert {"leave", "hr"} <= set(stored("tags")[0])


@pytest.mark.parametrize("encoding", IN_CODE_PAGES)
def test_a_code_page_is_read_right(load, encoding):
    load("\r\n".join(["question", *IN_CODE_PAGES[encoding]]).encode(encoding))

    assert stored("question") == IN_CODE_PAGES[encoding]


def test_a_file_with_too_few_letters_to_tell_its_code_page_is_asked_about(load):
    file = "question\nIs the café open?".encode("mac-roman")
    with pytest.raises(CommandError, match="--encoding macroman if it says “café”"):
        load(file)
    load(file, "--encoding", "macroman")

    assert stored("question") == ["Is the café open?"]


@pytest.mark.parametrize(
    ("encoding", "cause"), [("utf-8", "not text in utf-8"), ("klingon", "no encoding"), ("hex", "no encoding")]
)
def test_a_wrong_encoding_stores_nothing(load, encoding, cause):
    with pytest.raises(CommandError, match=cause):
        load(b"question\n" + b"Fine?\n" * 20_000 + b"Caf\xe9?\n", "--encoding", encoding)
    assert stored("question") == []


def test_a_helpdesks_columns_are_mapped(load):
    with pytest.raises(CommandError, match=r"It has 'ticket_id', 'subject'.*--column question=NAME"):
        load(HELPDESK)
    said = load(HELPDESK, "--column", "question=Subject", "--column", "source_event_id=Ticket ID", "--tags-by-spaces")
    report = Report.objects.get()

    assert (report.question, report.source_event_id, report.tags) == ("Why?", "7", ["leave", "hr"])
    assert f"{report.created_at:%d %b %H:%M}" == "14 Mar 09:30"
    assert "from the column 'created_time'" in said


def test_an_unknown_column_of_dates_is_never_passed_over(load):
    file = "question,Eingang\nWhy?,14.03.26\n"
    with pytest.raises(CommandError, match="--column created_at=eingang"):
        load(file)
    load(file, "--column", "created_at=Eingang"), load(file, "--column", "created_at=")

    assert [moment.month == 3 and moment.day == 14 for moment in stored("created_at")] == [True, False]


@pytest.mark.parametrize(
    ("option", "cause"),
    [("subject", "needs a field"), ("topic=Tags", "no field 'topic'"), ("tags=x", "no column called 'x'")],
)
def test_a_wrong_mapping_names_its_cause(load, option, cause):
    with pytest.raises(CommandError, match=cause):
        load("question,tags\nWhy?,\n", "--column", option)


def test_json_lines_may_have_comments(load):
    load('# Exported on Monday\n{"question": "a", "source_event_id": 7.0}\n// more\n{"question": "b"}\n')

    assert stored("question", "source_event_id") == [("a", "7"), ("b", "")]


def test_a_pipe_can_be_imported(project, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=["question\nWhy?\n"], daemon=True).start()
    call_command("import_reports", "support", pipe, stdout=io.StringIO(), stderr=io.StringIO())

    assert stored("question") == ["Why?"]


def test_the_cap_on_listed_rows_shows(load, monkeypatch):
    monkeypatch.setattr(importing, "MOST_PROBLEMS", 2)
    with pytest.raises(CommandError, match="5 rows left out"):
        load("question,created_at\n" + "a,soon\n" * 5, errors=(errors := io.StringIO()))
    assert "And 3 more." in errors.getvalue()


@pytest.mark.parametrize("start", ["question\n", "", "["])
def test_rows_come_before_the_file_is_read_to_its_end(start):
    row = {"question\n": "Why?\n", "": '{"question": "Why?"}\n', "[": '{"question": "Why?"},'}[start]
    file = io.BytesIO((start + row * 200_000).encode())
    reading = read_rows(file, known=["question"])

    assert next(reading).values == {"question": "Why?"}
    assert file.tell() <= 4 * rows.CHUNK


@given(st.lists(st.text(max_size=30), max_size=8), st.sampled_from([None, 1]), st.integers(8, 40))
def test_a_json_list_reads_alike_wherever_the_buffer_ends(questions, indent, chunk):
    text = json.dumps([{"question": question} for question in questions], indent=indent)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rows, "CHUNK", chunk)
        read = list(read_rows(text.encode(), known=["question"]))

    assert [row.values["question"] for row in read] == questions
    assert [row.line for row in read] == [2 + 3 * place if indent else 1 for place in range(len(questions))]
