"""Progress: who sees what, and what it shows with little data."""

import re
from datetime import timedelta

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.db import connection
from django.test.utils import CaptureQueriesContext

from feedback.gaps import counts
from feedback.gaps.erasure import erase_reports
from feedback.gaps.models import Report, StoredGapCounts
from feedback.topics.models import Topic
from tests.support.browser import sign_in
from tests.support.progress import MONDAYS, NOW, PAGE, ask, asked_by, at, gap, tables, words

pytestmark = pytest.mark.usefixtures("on_a_thursday")


def test_an_owner_learns_nothing_of_another_team(ten_weeks, owner, it, signed_in):
    client = signed_in(owner)

    assert not re.search("Laptops|only-it|Question [025]\\?", client.get(PAGE).text)
    bad = [{"team": "x"}, {"team": 10**30}, {"topic": "x"}, {"agent": "\0"}, {"until": "0001-01-01"}]
    for query in [{"team": it.pk}, {"topic": ten_weeks.laptops.pk}, *bad]:
        html = client.get(PAGE, query).text
        assert "isn't among yours" in html
        assert "Questions by week" not in html
    assert "No questions in these weeks" in client.get(PAGE, {"agent": "only-it"}).text


def test_counts_made_ahead_name_nothing_that_has_left_and_soon_lapse(project, hr, it, owner, signed_in, monkeypatch):
    asked_by(made := gap(Topic.objects.create(project=project, name="Leave"), hr, "Sabbatical?"), "abcd")
    monkeypatch.setattr(counts, "REPORTS_READ", 0)
    counts.store_counts()
    assert "Sabbatical?" in signed_in(owner).get(PAGE).text

    made.set_teams([it.pk])

    assert not re.search("Sabbatical|Leave", signed_in(owner).get(PAGE).text)
    assert counts.counts_for(owner, NOW + timedelta(minutes=16))[1] is None
    monkeypatch.setattr(counts, "REPORTS_READ", 4)
    counts.store_counts()
    assert not StoredGapCounts.objects.exists()
    assert not counts.is_counting_due()


def test_without_conversations_there_is_no_rate_and_no_empty_chart(owner, administrator, signed_in):
    hers, theirs = (signed_in(user).get(PAGE).text for user in (owner, administrator))

    assert "There is no answer rate yet" in hers
    assert "Ask an administrator" in hers
    assert "/admin/connect/" not in hers
    assert 'k-primary" href="/admin/connect/"' in theirs
    assert "<canvas" not in hers + theirs


def test_earlier_weeks_can_be_reached(project, hr, owner, signed_in):
    ask([("missed", {"asked_at": NOW - timedelta(weeks=14), "agent": "chat", "team": hr, "project": project})])
    client = signed_in(owner)

    earlier = re.search(r'href="([^"]*)">Earlier weeks', client.get(PAGE).text)[1]

    text = words(client.get(PAGE + earlier).text)
    assert "Too early to say 0% of 1 question was answered from 8 Dec to 14 Dec 2025." in text
    assert "so far" not in text


def test_small_topics_get_no_rate_and_what_is_left_no_change(project, hr, administrator, signed_in):
    big, small, smaller = (Topic.objects.create(project=project, name=name) for name in ("Leave", "Pay", "Desks"))
    for topic in (big, small, smaller):
        gap(topic, hr, f"{topic}?")
    before, recent = ({"asked_at": at(monday, 1), "project": project} for monday in MONDAYS[-3:-1])
    ask([("missed", recent | {"topic": topic, "team": hr}) for topic in [big] * 10 + [small] * 9 + [smaller]])
    ask([("missed", before), ("answered", recent)] * 30)
    client = signed_in(administrator)

    html = client.get(PAGE).text

    assert tables(html)["By topic"] == [
        ["Leave", "10", "0%", "Too few to say"],
        ["Smaller topics", "10", "No rate", "–Not compared"],
        ["No topic", "30", "100%", "–Not compared"],
    ]
    assert tables(html)["By team"][-1] == ["No team", "30", "100%", "–Not compared"]
    assert "Choose a fallback team" in html
    assert str(small.pk) not in html
    assert "Too few questions for a rate It had 9" in words(client.get(PAGE, {"topic": small.pk}).text)


def test_a_small_team_reads_the_figure_that_its_row_has(project, hr, it, owner, administrator, signed_in):
    for monday in MONDAYS[-7:]:
        fields = {"asked_at": at(monday, 1), "project": project}
        ask([("answered" if monday > MONDAYS[-4] else "missed", fields | {"team": hr})])
        ask([("answered", fields | {"team": it})] * 10)

    theirs = signed_in(administrator).get(PAGE).text

    assert ["hr", "4", "75%", "Too few to say"] in tables(theirs)["By team"]
    assert "By team, since 23 Feb" in theirs
    assert "75% of 4 questions were answered since 23 Feb." in words(signed_in(owner).get(PAGE).text)


def test_it_takes_a_fixed_number_of_queries(project, hr, owner, signed_in):
    client = signed_in(owner)

    def queries(numbers):
        for n in numbers:
            topic = Topic.objects.create(project=project, name=f"Topic {n}")
            asked_by(gap(topic, hr, f"Question {n}?"), "abcdef"[:n])
            fields = {"asked_at": NOW - timedelta(weeks=n), "agent": str(n), "team": hr, "topic": topic}
            ask([("answered", fields | {"project": project})])
        with CaptureQueriesContext(connection) as captured:
            client.get(PAGE)
        return len(captured)

    assert queries([1]) == queries(range(2, 14))


def test_one_person_who_asks_ten_times_is_no_rise_even_once_erased(project, hr, owner, signed_in, report):
    topic = Topic.objects.create(project=project, name="Leave")
    for _ in range(10):
        report("Named?", user_reference="ann", created_at=NOW)
    asked_by(gap(topic, hr, "Unnamed?"), [""] * 10, conversation_id="one")
    assert "rising" not in signed_in(owner).get(PAGE).text

    erase_reports(Report.objects.filter(user_reference="ann"))

    assert "rising" not in signed_in(owner).get(PAGE).text


def test_the_charts_follow_the_theme_fit_a_phone_and_pass_axe(live_server, ten_weeks, owner, page):
    def answered_colour():
        return page.evaluate(
            "Chart.getChart(document.querySelector('canvas')).getDatasetMeta(0).data[0].options.backgroundColor"
        )

    Topic.objects.filter(name="Pay").update(
        name="Who approves a claim for a hotel that costs more than the limit for that city?"
    )
    page.goto(live_server.url + PAGE)
    sign_in(page, owner.email)
    page.wait_for_load_state("load")
    light = answered_colour()
    page.evaluate("document.documentElement.classList.add('dark')")
    assert answered_colour() != light

    page.set_viewport_size({"width": 375, "height": 800})
    page.get_by_text("The numbers, week by week").press("Enter")
    assert page.get_by_role("table", name="Questions by week").is_visible()
    page.wait_for_function("document.documentElement.scrollWidth <= innerWidth")
    assert not [
        each["id"] for each in Axe().run(page).response["violations"] if each["impact"] in ("serious", "critical")
    ]
    assert page.errors == []
