import csv
import io
import json

import pytest
from django.core.management import CommandError, call_command
from hypothesis import given
from hypothesis import strategies as st

from feedback.gaps.models import Report
from feedback.gaps.status import resolve_group
from feedback.gaps.transfer.rows import read_rows
from kebivo.core.models import Delivery
from kebivo.lib.errors import Refusal

CLEAN = 'question,tags\n"Café, or tea; which?",drinks\nWhy?,\nWhy?,\n'


@pytest.fixture
def load(project, tmp_path):
    def run(content, *args, project="support", errors=None):
        (tmp_path / "file").write_bytes(content if isinstance(content, bytes) else content.encode())
        out = io.StringIO()
        call_command("import_reports", project, tmp_path / "file", *args, stdout=out, stderr=errors or io.StringIO())
        return out.getvalue()

    return run


def export(*args):
    call_command("export_reports", "support", *args, stdout=(out := io.StringIO()))
    return out.getvalue()


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.encode("utf-16-le"),
        "Question\tTags\nCafé, or tea; which?\tdrinks\nWhy?\t\nWhy?\n".encode("utf-16"),
        'sep=;\n Question ;TAGS;\n"Café, or tea; which?";Drinks;\n;;\nWhy?;;\n\nWhy?;;',
        "Questions,\n,\n" + CLEAN,
        f"```csv\n{CLEAN}```\n",
        "Asked in March\n" + CLEAN,
        '{"Question": "Café, or tea; which?", "tags": ["drinks"]}\n\n{"question": "Why?"}\r\n{"question": "Why?"}',
        '[{"question": "Café, or tea; which?", "tags": "drinks"},\n{"question": "Why?"}, {"question": "Why?"}]',
    ],
    ids=range(10),
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(load, saved):
    assert "Imported 3 reports" in load(saved)

    expected = [("Café, or tea; which?", ["drinks"]), ("Why?", []), ("Why?", [])]
    assert list(Report.objects.order_by("id").values_list("question", "tags")) == expected
    assert "Imported 0 reports; 3 already there" in load(CLEAN)


def test_one_column_keeps_its_commas(load):
    load("question\nTea, or coffee; which?\n")

    assert Report.objects.get().question == "Tea, or coffee; which?"


def test_bad_rows_are_named_and_the_rest_go_in(load):
    errors = io.StringIO()
    rows = 'question,created_at,who\n"two\nlines",,x\n,2026-01-01,x\n"unclosed,,x\nfine,,x\nlate,someday,x\na,,c,d\n'

    with pytest.raises(CommandError, match="4 rows left out"):
        load(rows, errors=errors)

    assert [line.split("line ")[1][0] for line in errors.getvalue().splitlines() if "line " in line] == list("4578")
    assert set(Report.objects.values_list("question", flat=True)) == {"two\nlines", "fine"}


def test_an_import_assigns_teams_and_neither_tells_nor_reopens(load, report, owner, hr, hr_mail):
    resolve_group(report("Fixed?", source_event_id="live"), by=owner, note="")

    said = load("question,source_event_id,intent\nFixed?,live,x\nFixed?,1,x\nNew?,2,x\nNew?,2,x\n")

    assert said == "Skipped columns: 'intent'\nImported 2 reports; 2 already there.\n"
    assert list(hr.gap_groups.order_by("id").values_list("status", "occurrence_count")) == [
        ("resolved", 2),
        ("open", 1),
    ]
    assert Delivery.objects.count() == 1


def test_a_date_with_two_readings_is_never_guessed(load):
    with pytest.raises(CommandError):
        load("question,created_at\na,03/04/2025\n")
    load("question,created_at\na,03/04/2025\n", "--dates", "month-first")
    load("question,created_at\nb,03/04/2025\nc,25/04/2025 9:30 pm\n")

    stored = [f"{report.created_at:%d %b %H:%M}" for report in Report.objects.order_by("question")]
    assert stored == ["04 Mar 00:00", "03 Apr 00:00", "25 Apr 21:30"]


@pytest.mark.parametrize(("content", "cause"), [(b"PK\x03\x04", "Save the sheet as CSV"), ("a,b\n1,2", "'question'")])
def test_another_kind_of_file_is_refused(load, content, cause):
    with pytest.raises(CommandError, match=cause):
        load(content)


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_an_export_imports_into_another_project_unchanged(load, report, other_project, format):
    report('=1+1, "x" \nsecond\u2028line', context="'@quoted", tags=["a", "b"], metadata={"n": [1]})

    load(export("--format", format), project="sales")

    first, second = Report.objects.values_list("question", "context", "tags", "metadata", "created_at")
    assert first == second


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_a_project_knows_its_own_export(load, report, format):
    report("Why?")

    assert "1 already there" in load(export("--format", format))
    assert Report.objects.count() == 1


def test_a_question_that_was_erased_is_not_imported(load):
    with pytest.raises(CommandError):
        load("question\n(text removed)\nWhy?\n", errors=(errors := io.StringIO()))

    assert "line 2: question: its text was removed" in errors.getvalue()
    assert [each.question for each in Report.objects.all()] == ["Why?"]


def test_exports_name_the_group_and_hold_no_formula(report):
    group = report("=HYPERLINK(1)")

    wanted = {"id": str(group.id), "status": "open", "match_method": "exact", "topic": None}
    wanted |= {"work": "look", "note": None}
    assert json.loads(export())["group"] == wanted
    assert next(csv.DictReader(io.StringIO(export("--format", "csv"))))["question"] == "'=HYPERLINK(1)"


@given(st.lists(st.text('ab,;"\n é', min_size=1).map(lambda text: f"q{text}q"), min_size=1), st.sampled_from(",;\t"))
def test_what_a_csv_writer_writes_is_read_back(questions, delimiter):
    csv.writer(out := io.StringIO(), delimiter=delimiter).writerows([["n", "question"], *enumerate(questions)])

    assert [row.values["question"] for row in read_rows(out.getvalue().encode(), known=["question"])] == questions


@given(st.binary())
def test_any_bytes_give_rows_or_a_refusal(data):
    try:
        assert all(row.line > 1 for row in read_rows(b"question,tags\n" + data, known=["question"]))
    except Refusal as refusal:
        assert "The file" in str(refusal)  # noqa: PT017
