"""A file that was read with the wrong columns: the warnings, and taking it away again."""

from datetime import timedelta

import pytest
from django.utils import timezone

from audit.models import CountedQuestion, CountedReply, ReplyRating, SpotCheck, SpotSample, WeeklySum
from audit.quality.spot_checks.drawing import draw_samples
from feedback.gaps.models import Fingerprint, GapGroup, Report
from kebivo.core.models import Project
from kebivo.site.erasure import erase
from kebivo.site.imports.doubts import NOT_QUESTIONS, SWAPPED, doubts_about
from kebivo.site.imports.working import import_waiting
from tests.support.conversations import ANSWER, DECLINE, LEAVE, VPN
from tests.support.uploads import TICKETS

DISPUTE = "No, that's wrong."


def chats(*pairs, rating=""):
    day = f"{timezone.now() - timedelta(days=14):%Y-%m-%d}"
    rows = [f'T{n},{day} 09:{n:02},emp{n},"{asked}","{said}",{rating}' for n, (asked, said) in enumerate(pairs, 1)]
    return "\n".join(["Chat ID,Date,User,Question,Bot answer,Rating", *rows])


def remove(file):
    file.client.post(file.url, {"do": "remove"})
    assert "Removing what it brought" in file.page
    import_waiting()
    return file.page


def stored():
    sums = WeeklySum.objects.order_by("pk").values_list("answered", "missed", "disputed")
    gaps = GapGroup.objects.order_by("pk").values_list("question", "occurrence_count", "teams")
    counted = (CountedQuestion, CountedReply, ReplyRating, Report, Fingerprint, SpotCheck)
    samples = SpotSample.objects.values_list("questions")
    return list(sums), list(gaps), list(samples), [model.objects.count() for model in counted]


def finish_and_draw(file):
    file.finish()
    CountedQuestion.objects.update(note_path="")
    draw_samples()


@pytest.mark.parametrize(
    "columns", [{"column_question": "bot_answer", "column_answer": "question"}, {"column_conversation": ""}]
)
def test_a_second_reading_is_warned_of_and_can_be_removed(upload, columns):
    Project.objects.update(spot_checks=True)
    content = chats((LEAVE, ANSWER), (VPN, DECLINE))
    finish_and_draw(upload(content))
    before, again = stored(), upload(content)
    assert ("This file was" in again.page, "count twice" in again.page) == (True, False)
    assert 'value="import"' not in again.page

    again.press("preview", **columns)
    assert "its rows look new, so they would count twice" in again.page
    assert "replies from the very same times" in again.page
    finish_and_draw(again)
    assert stored() != before

    assert "are gone" in remove(again)
    assert stored() == before
    assert "Nothing new to import" in upload(content).page


def test_another_files_turn_disputes_nothing_in_a_conversation_with_the_same_id(upload):
    upload(chats((LEAVE, ANSWER))).finish()

    assert "0 went unanswered" in upload(chats((DISPUTE, ANSWER))).finish()

    assert set(CountedQuestion.objects.values_list("outcome", flat=True)) == {"answered"}


def test_ratings_that_it_added_to_earlier_replies_go(upload):
    upload(chats((LEAVE, ANSWER))).finish()
    before, rated = stored(), upload(chats((LEAVE, ANSWER), rating="down"))
    assert "Add the details" in rated.page
    rated.finish()
    assert CountedQuestion.objects.get().outcome == "disputed"

    remove(rated)

    assert stored() == before


def test_what_people_worked_on_stays_and_the_rest_can_be_imported_again(upload, administrator):
    Project.objects.update(spot_checks=True)
    content = chats((LEAVE, DECLINE), (VPN, DECLINE), (LEAVE, ANSWER))
    finish_and_draw(file := upload(content))
    GapGroup.objects.get(question=VPN).log("Commented", by=administrator)
    SpotCheck.objects.filter(question__session="T3").update(mark="right")

    page = remove(file)

    assert ("in 1 gap that someone worked on" in page, "1 question in Progress" in page) == (True, True)
    assert list(GapGroup.objects.values_list("question", "occurrence_count")) == [(VPN, 1)]
    assert (SpotCheck.objects.get().mark, CountedQuestion.objects.get().session) == ("right", "T3")
    assert "2 replies imported" in upload(content).finish()
    assert (Report.objects.count(), CountedQuestion.objects.count()) == (2, 3)


def test_a_gap_that_others_asked_too_only_shrinks_and_stays_resolved(upload):
    upload(f"question,date\n{VPN},2025-01-20\n").finish()
    GapGroup.objects.update(status="resolved", resolved_at=timezone.now() - timedelta(days=5_000))
    before, tickets = stored(), upload(TICKETS)
    tickets.finish()

    remove(tickets)

    assert (stored(), GapGroup.objects.get().status) == (before, "resolved")


def test_wordings_that_were_removed_play_no_part_in_later_grouping(upload, model):
    (wrong := upload(f"question\n{VPN}\n")).finish()
    upload(f"question\n{LEAVE}\n").finish()  # by which this process has read the first one's vector
    remove(wrong)

    assert "2 questions imported" in upload(f"question\n{VPN}\nPlease: {VPN}\n").finish()

    assert sorted(GapGroup.objects.values_list("occurrence_count", flat=True)) == [1, 2]


def test_a_preview_is_not_removed_and_one_that_ended_is_listed_as_not_imported(upload):
    tickets = upload(TICKETS)
    assert "Only an import that has ended" in tickets.press("remove").text

    erase(user="bob")

    assert "Not imported" in tickets.client.get("/admin/site/import/").text
    assert 'value="remove"' not in tickets.page


def test_the_preview_has_the_files_first_rows_and_who_asked(upload):
    file = upload(chats(*[(LEAVE, ANSWER)] * 11))
    assert [(row[3], row[5]) for row in file.row.preview["rows"]] == [(f"emp{n}", f"T{n}") for n in range(1, 9)]

    file.press("preview", column_question="user")
    assert NOT_QUESTIONS in file.page


@pytest.mark.parametrize(
    ("questions", "replies", "doubts"),
    [
        (["emp001", "ann@example.com", LEAVE], [], [NOT_QUESTIONS]),
        (["2025-03-04 09:00"], [], [NOT_QUESTIONS]),
        (["育児休暇は何日ですか", "laptop refresh cycle"], [], []),
        ([f"{ANSWER} {ANSWER}"], [LEAVE], [SWAPPED]),
        (["laptop refresh"], ["Every three years. Anything else?"], []),
    ],
)
def test_doubts_about_the_columns(questions, replies, doubts):
    assert doubts_about(questions, replies) == doubts
