"""What an uploaded file is read as, previewed as and imported as."""

import gzip
from datetime import UTC, date, datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from audit.models import CountedQuestion
from audit.quality.rates import Counts, weekly_counts
from feedback.gaps.grouping.reports import group_pending
from feedback.gaps.models import Report
from kebivo.core.links import console_path
from kebivo.core.models import Agent, Delivery
from kebivo.site.imports import unpacking
from kebivo.site.imports.working import import_waiting
from kebivo.site.models import Import, ImportFile
from tests.support.conversations import DECLINE, LEAVE, VPN
from tests.support.exports import zipped
from tests.support.uploads import ADD, CHATS, LOG, TICKETS


def by_week(project, **options):
    series = weekly_counts(project, until=date(2025, 4, 30), **options)
    return {(each.name, str(week)): counts for each in series for week, counts in each.weeks.items() if counts.asked}


def test_a_rows_fault_names_the_pages_fields_and_no_flag(upload):
    page = upload(f"question,created_at\n{LEAVE},03/04/2025\n{VPN},2025-03-04\n").page

    assert "Line 2: “When it was asked”: 03/04/2025 has two readings; say above whether the day" in page


def test_a_helpdesks_export_is_previewed_and_only_then_imported(upload, hr_mail):
    tickets = upload(TICKETS)

    assert tickets.row.preview["rows"] == [[LEAVE, "25 Mar 2025, 09:30", "ann"], [VPN, "03 Apr 2025, 10:00", "bob"]]
    for text in ("2 questions to import", "25 Mar 2025 to 3 Apr 2025", "Line 6: “The question”: it is empty"):
        assert text in tickets.page
    import_waiting()
    assert not Report.objects.exists()

    assert "2 questions imported" in tickets.finish()
    assert set(Report.objects.values_list("question", "created_at")) == {
        (LEAVE, datetime(2025, 3, 25, 9, 30, tzinfo=UTC)),
        (VPN, datetime(2025, 4, 3, 10, tzinfo=UTC)),
    }
    assert (Delivery.objects.count(), ImportFile.objects.count()) == (0, 0)
    assert "parental" not in repr(list(Import.objects.values()))


def test_only_the_preview_that_was_seen_can_be_confirmed(upload):
    tickets = upload(TICKETS)
    seen = tickets.fields()

    changed = tickets.press("import", column_question="description")
    assert ("Nothing is imported yet" in changed.text, "&lt;b&gt;It fails" in changed.text) == (True, True)
    stale = tickets.press("import", version=seen["version"])
    assert ("has changed since" in stale.text, tickets.row.state) == (True, "preview")

    tickets.finish()
    assert sorted(Report.objects.values_list("question", flat=True)) == [
        "<b>It fails</b>",
        "Nothing",
        "We expect twins",
    ]
    assert "Nothing new to import" in upload(TICKETS).page


@pytest.mark.parametrize("content", [TICKETS, CHATS, LOG], ids=["tickets", "chats", "log"])
def test_the_same_file_again_adds_nothing(upload, project, content):
    upload(content).finish()
    before = (Report.objects.count(), CountedQuestion.objects.count())
    Import.objects.all().delete()
    Agent.objects.create(name="named since", project=project)

    again = upload(gzip.compress(content.encode()))

    assert "Nothing new to import" in again.page
    again.finish()
    assert (again.row.state, Report.objects.count(), CountedQuestion.objects.count()) == ("done", *before)


def test_conversations_count_in_their_own_weeks_and_mail_nobody(upload, project, hr_mail):
    chats = upload(zipped({"chats.csv": CHATS}))
    chats.press("preview", agent="helper")

    assert "1 reply had no date" in chats.page
    assert "3 replies imported" in chats.finish()
    group_pending()

    assert by_week(project, by="agent") == {
        ("helper", "2025-03-03"): Counts(answered=1, missed=1),
        ("helper", "2025-03-10"): Counts(answered=1),
    }
    assert CountedQuestion.objects.count() == 3
    assert list(Report.objects.values_list("question", "user_reference", "agent_id")) == [(VPN, "bob", "helper")]
    assert not Delivery.objects.exists()


def test_a_table_with_unknown_headings_and_dates_of_two_readings(upload, project):
    table = upload(f"Wann,Von,Inhalt,Nr\n03/04/2025 09:00,user,{VPN},7\n03/04/2025 09:01,bot,{DECLINE},7\n")
    assert "Choose the column for “The question”" in table.page
    assert table.press("import").context["upload"].state == "preview"

    table.press("preview", kind="turns")
    table.press("preview", column_text="inhalt", column_role="von", column_conversation="nr")
    assert "whether the day or the month comes first" in table.page
    table.press("preview", dates="day-first")
    table.finish()

    assert by_week(project) == {("All questions", "2025-03-31"): Counts(missed=1)}


def test_a_table_with_names_in_place_of_roles(upload, project):
    table = upload(f"Chat,Time,Sender,Message\n7,2025-03-04 09:00,Ann,{VPN}\n7,2025-03-04 09:01,Harriet,{DECLINE}\n")
    assert "which name is the agent's" in table.page

    table.press("preview", speaker="Harriet")
    table.finish()

    assert by_week(project) == {("All questions", "2025-03-03"): Counts(missed=1)}


def test_a_log_says_its_format(upload):
    log = upload(LOG)

    assert "in this format: OpenAI chat" in log.page
    assert log.row.preview["rows"] == [[VPN, DECLINE, "04 Mar 2025, 09:00", "", "assistant", ""]]


def test_a_character_that_no_database_takes_is_replaced(upload):
    log = upload(LOG.replace("Linux", "Linux\\u0000"))

    assert "1 reply imported" in log.finish()


def test_an_old_code_page_is_read_and_can_be_changed(upload):
    question = "Сколько дней отпуска мне положено в этом году?"
    file = upload(f"question\n{question}\n".encode("cp1251"))
    assert file.row.preview["rows"] == [[question]]

    file.press("preview", encoding="windows-1252")

    assert file.row.preview["rows"] == [[question.encode("cp1251").decode("cp1252")]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n", "is empty"),
        (zipped({"[Content_Types].xml": "x"}), "is a workbook"),
        (zipped({"a.csv": "x", "b.csv": "y"}), "holds 2 files"),
        (b"\x1f\x8bbroken", "damaged"),
        (b"x" * (unpacking.MOST_BYTES + 1), "over 7 MB"),
        (gzip.compress(b"x" * (unpacking.MOST_UNPACKED + 1), 1), "over 40 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_refused_is_not_stored(upload, content, cause):
    assert cause in upload(content).reply.text
    assert not Import.objects.exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"{LEAVE}\n{VPN}\n", "Add a row above it"),
        ("question\n", "no rows below its headings"),
        ('{\n"a": [1,\n', "finds no columns"),
        (b"question\nWhy\0\1\2 is that?", "binary data"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(upload, content, cause):
    file = upload(content)

    assert cause in file.page
    assert 'value="import"' not in file.page


def test_the_page_takes_a_fixed_number_of_queries_and_is_for_administrators(upload, owner, signed_in):
    def queries(rows):
        file = upload("question\n" + "Why?\n" * rows)
        with CaptureQueriesContext(connection) as captured:
            assert f"{rows} questions" in file.page
        return len(captured)

    assert queries(2) == queries(50)
    pages = (ADD, console_path(Import.objects.first()))
    assert [signed_in(owner).get(page).status_code for page in pages] == [403, 403]
