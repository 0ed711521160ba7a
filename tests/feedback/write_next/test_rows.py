from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from feedback.gaps.models import GapGroup, GapWork, Report
from feedback.gaps.status import reopen_failed_fix, resolve_group, snooze_group
from feedback.topics.models import Topic
from feedback.write_next import priorities, rows
from feedback.write_next.priorities import is_backlog_long, store_priorities
from feedback.write_next.rows import ranking_for
from kebivo.core.blanking import REMOVED
from kebivo.core.items.working import claim_item
from kebivo.core.links import console_path
from kebivo.core.models import Project, User

PAGES = ("/admin/", "/admin/write-next/")


@pytest.fixture
def gap(project, hr):
    """gap(question, "ann", "bob") was asked by those people. An asker may also be a report's fields."""

    def asked(question, *askers, days_ago=0, topic=None, team=hr, work="look", **place):
        at = timezone.now() - timedelta(days=days_ago)
        group = GapGroup.objects.create(
            project=project, question=question, topic=topic, occurrence_count=len(askers), last_seen_at=at
        )
        group.teams.add(team)
        GapWork.objects.create(group=group, kind=work, **place)
        fields = [{"user_reference": each} if isinstance(each, str) else each for each in askers]
        Report.objects.bulk_create(Report(project=project, group=group, created_at=at, **each) for each in fields)
        return group

    return asked


@pytest.fixture
def topic(project):
    return Topic.objects.create(project=project, name="Parking", is_named_by_hand=True)


def order(user):
    questions = dict(GapGroup.objects.values_list("pk", "question"))
    return [(questions[row.gaps[0].id], row.demand.people) for row in ranking_for(user).rows]


def test_a_topic_of_once_asked_gaps_outranks_one_asked_twice_and_one_person_counts_once(gap, topic, owner):
    gap("Twice", "ann", "bob")
    gap("Ten times", *["ann"] * 10)
    for asker in ("ann", "bob", "cat", "cat"):
        gap("Parking", asker, topic=topic)

    assert order(owner) == [("Parking", 3), ("Twice", 2), ("Ten times", 1)]


def test_a_conversation_stands_for_a_person_who_is_not_named(gap, owner, signed_in):
    first, second = {"conversation_id": "1"}, {"conversation_id": "2"}
    gap("Q", first, first, second, second | {"user_reference": "ann"}, "ann", {}, {})

    assert "<strong>About 4 people</strong>, 7 times" in signed_in(owner).get("/admin/").text


def test_askings_fade(gap, owner):
    gap("Last spring", *"abcdef", days_ago=200)
    gap("Last month", *"abc", days_ago=30)
    gap("Today", "a")

    assert [question for question, _ in order(owner)] == ["Last month", "Today", "Last spring"]


def test_a_row_follows_what_its_owners_do(gap, topic, owner, hr):
    hr.members.add(colleague := User.objects.create_user("colleague@example.com"))
    one, two = gap("One", *"abc", topic=topic), gap("Two", *"de", topic=topic)
    other = gap("Other", *"abc")

    resolve_group(one, by=owner, note="")
    assert order(owner) == [("Other", 3), ("Two", 2)]
    claim_item(two, by=owner)
    assert (order(owner)[0], order(colleague)[0]) == (("Two", 2), ("Other", 3))
    snooze_group(other, until=None, times=3, by=owner)
    assert order(owner) == [("Two", 2)]


def test_a_fix_that_did_not_hold_counts_double(gap, owner, signed_in):
    back, _ = gap("Back", *"ab"), gap("New", *"abc")
    resolve_group(back, by=owner, note="")
    reopen_failed_fix(back, evidence="The nightly check failed.", tested_at=timezone.now())

    assert order(owner) == [("Back", 2), ("New", 3)]
    assert "Came back (1)" in signed_in(owner).get("/admin/").text


def test_a_row_counts_and_leads_to_its_readers_gaps_alone(gap, topic, owner, administrator, it, signed_in):
    ours = [gap("Ours", "a", topic=topic, work="write"), gap("Also ours", "b", topic=topic)]
    gap("Theirs", "c", topic=topic, team=it), gap("Elsewhere", "a")

    page = signed_in(owner).get("/admin/write-next/")

    assert (order(owner)[0], order(administrator)[0][1]) == (("Ours", 2), 3)
    assert "Theirs" not in page.text
    assert "Of these 2 gaps, 1 could go either way." in page.text
    assert set(signed_in(owner).get(page.context["shown"][0].gaps_path).context["cl"].result_list) == set(ours)


def test_a_topic_has_a_row_for_each_note_and_needs_no_new_one(gap, topic, handbook, hr, owner, signed_in):
    cars, bikes = (handbook.row.notes.create(path=f"{name}.md", title=name, team=hr) for name in ("Cars", "Bikes"))
    together = {
        gap("Vans", "a", topic=topic, work="missed", note=cars, heading="Cars › Garage › Vans"),
        gap("Fees", "b", topic=topic, note=cars, heading="Cars › Garage › Fees"),
        gap("Scooters", "c", topic=topic, work="write"),
    }
    gap("Racks", "a", topic=topic, work="write", note=bikes, heading="Bikes › Racks")
    client = signed_in(owner)

    shown = client.get("/admin/").context["shown"]

    assert [(each.row.work, each.note, each.heading) for each in shown] == [
        ("look", cars, "Garage"),
        ("write", bikes, "Racks"),
    ]
    assert set(client.get(shown[0].gaps_path).context["cl"].result_list) == together


def test_one_heading_is_one_row_and_rows_of_one_name_are_told_apart(
    gap, topic, project, handbook, hr, owner, signed_in
):
    cars, bikes = (handbook.row.notes.create(path=f"{n}.md", title=f"<em>{n}</em>", team=hr) for n in ("Cars", "Bikes"))
    twin = Topic.objects.create(project=project, name="Parking", is_named_by_hand=True)
    together = {
        gap("Fees", n, topic=t, note=cars, heading="Cars › Fees")
        for n, t in zip("abc", (topic, twin, None), strict=True)
    }
    for asker in "ab":
        gap("Racks", asker, topic=topic, note=bikes, heading="Bikes › Racks")
    GapGroup.objects.filter(topic=None).update(last_seen_at=timezone.now() - timedelta(days=1))
    Report.objects.filter(group__topic=None).update(created_at=timezone.now() - timedelta(days=1))
    client = signed_in(owner)

    page = client.get("/admin/")

    assert [each.title for each in page.context["shown"]] == ["Parking: Fees", "Parking: Racks"]
    assert set(client.get(page.context["shown"][0].gaps_path).context["cl"].result_list) == together
    assert ">Cars</a>, under “Fees”, and add what people asked" in page.text


def test_home_has_ten_rows_says_so_and_repeats_none(gap, owner, signed_in):
    for n in range(12):
        gap(f"Question <b>{n}</b>", *map(str, range(12 - n)))

    home, rest = (signed_in(owner).get(path).text for path in PAGES)

    assert [home.count(f'">Question &lt;b&gt;{n}&lt;') for n in range(12)] == [1] * 10 + [0] * 2
    assert "Question" not in home.partition("What needs you")[2]
    assert "All 12 rows" in home
    assert rest.count('/">Question') == 12


@pytest.mark.parametrize("path", PAGES)
def test_more_rows_take_no_more_queries(gap, project, owner, signed_in, path):
    client, numbers = signed_in(owner), []
    for number in (1, 8):
        for _ in range(number):
            claim_item(gap("Q", "a", topic=Topic.objects.create(project=project)), by=owner)
        client.get(path)
        with CaptureQueriesContext(connection) as queries:
            client.get(path)
        numbers.append(len(queries))

    assert numbers[0] == numbers[1]


def test_a_long_backlog_is_read_from_its_best_rows_and_says_so(gap, topic, owner, signed_in, monkeypatch):
    for module in (rows, priorities):
        monkeypatch.setattr(module, "GAPS_READ", 4)
    monkeypatch.setattr(rows, "ALWAYS_READ", 1)
    once = [gap("Parking", asker, topic=topic) for asker in "abc"]
    for _ in range(5):
        gap("Twice", *"ab")
    assert is_backlog_long()

    store_priorities()

    assert order(owner)[0] == ("Parking", 3)
    assert "most pressing gaps are ranked here" in signed_in(owner).get("/admin/").text
    resolve_group(once[0], by=owner, note="")
    assert ("Parking", 2) in order(owner)


def test_a_gap_with_too_many_reports_to_read_goes_by_the_workers_count(gap, owner, monkeypatch):
    for module in (rows, priorities):
        monkeypatch.setattr(module, "REPORTS_READ", 5)
    gap("A script", *["robot"] * 20), gap("People", *"ab")
    assert is_backlog_long()

    store_priorities()

    assert order(owner) == [("People", 2), ("A script", 1)]


@pytest.mark.parametrize("query", ["work=other", "note=x", f"note={'9' * 30}", "note=%00", "topic=1", "topic=%00"])
def test_a_bad_filter_is_refused(owner, signed_in, query):
    assert signed_in(owner).get(f"/admin/feedback/gapgroup/?{query}").url.endswith("?e=1")


def test_a_dispute_that_made_a_gap_and_a_correction_was_asked_once(gap, topic, owner):
    gap("Q", {"miss_key": "a"}, {"miss_key": "b"}, topic=topic)
    gap("Q", {"miss_key": "a correction"}, {"miss_key": "c correction"}, topic=topic)

    assert [(row.demand.people, row.times) for row in ranking_for(owner).rows] == [(3, 3)]


def test_an_erased_gap_is_left_out_and_its_page_offers_to_dismiss_it(gap, owner, signed_in):
    gap("Parking?", "ann")
    erased, client = gap(REMOVED, "bob", "cat"), signed_in(owner)

    assert order(owner) == [("Parking?", 1)]
    label, query = client.get(PAGES[1]).context["lists"][0]
    assert label == "Erased, and not ranked (1)"
    assert list(client.get(f"/admin/feedback/gapgroup/?{query}").context["cl"].result_list) == [erased]
    assert client.get(console_path(erased)).context["step"].action == "dismiss"


def test_names_are_explained_and_an_only_project_is_not_named(gap, project, owner, signed_in):
    made, client = gap("Parking?", "ann"), signed_in(owner)

    ranked, listed = client.get(PAGES[1]).text, client.get("/admin/feedback/gapgroup/").text
    assert all("isn't sure what is needed" in page for page in (ranked, listed))
    assert "Brief</strong> is one page" in ranked
    assert "column-project" not in listed
    assert "Asked 1 time, last" in client.get(console_path(made)).text
    Project.objects.create(name="second")
    assert f"Asked 1 time in {project}, last" in client.get(console_path(made)).text
