import unicodedata
from urllib.parse import urlencode

import pytest

from feedback.gaps.models import GapGroup
from feedback.gaps.status import resolve_group
from kebivo.console import pagination
from kebivo.core.items.working import hand_over
from kebivo.core.links import console_path
from kebivo.core.models import Team, User
from tests.support.browser import sign_in, unfold
from tests.support.forms import forms_on

GAPS = "/admin/feedback/gapgroup/"


def listed(client, url=GAPS, **query):
    return [str(row) for row in client.get(url, query).context["cl"].result_list]


def many_gaps(project, team, number, **fields):
    groups = GapGroup.objects.bulk_create(GapGroup(project=project, question=f"Q{n}", **fields) for n in range(number))
    team.gap_groups.add(*groups)
    return groups


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        ("What’s the limit", "What's"),
        ("What's the limit", "what’s"),
        ("What’s an employee’s limit", "What's employee's"),
        ("Überstunden", "überstunden"),
        ("überstunden", "ÜBERSTUNDEN"),
        ("Отпуск", "отпуск"),
        ("ΜΙΣΘΌΣ", "μισθός"),
        ("STRASSE", "straße"),
        (unicodedata.normalize("NFD", "Café"), "CAFÉ"),
        ("Annual leave", "“annual leave”"),
        ("Part‑time", "part-time"),
        ("Größe (a+b)* [x] \\ 50%", "größe (a+b)* [x] \\ 50%"),
        ("Größe(a+b)*[x]\\$", "größe(a+b)*[x]\\$"),
    ],
)
def test_search_minds_neither_case_nor_the_shape_of_quotes(signed_in, administrator, report, stored, typed):
    client = signed_in(administrator)
    for text in (stored, "Leave that is annual"):
        report(text)
        Team.objects.create(name=text)

    assert listed(client, q=typed) == listed(client, "/admin/core/team/", q=typed) == [stored]


@pytest.mark.parametrize("typed", ["ü.*", "ü" * 500, "ü" * 3000, '"', "'", "ü\0"])
def test_odd_searches_find_nothing(signed_in, owner, report, typed):
    report("Überstunden")

    assert signed_in(owner).get(GAPS, {"q": typed + "x"}).status_code == 200
    assert listed(signed_in(owner), q=typed.replace("\0", "") + "x") == []


def test_a_search_says_when_only_closed_items_match(signed_in, owner, report, other_project):
    resolve_group(report("Parking"), by=owner, note="")
    report("Salaries", project=other_project)

    page = signed_in(owner).get(GAPS, {"q": "parking"}).text

    assert "Nothing matches" not in page
    assert 'href="?q=parking&amp;status=all"' in page
    assert "Nothing matches" in signed_in(owner).get(GAPS, {"q": "salaries"}).text


def test_the_next_gap_and_the_way_back_keep_the_filter(signed_in, owner, report):
    first, second = report("One", tags=["pay"]), report("Two", tags=["pay"])
    report("Asked more"), report("Asked more")
    client, kept = signed_in(owner), "?" + urlencode({"_changelist_filters": "tag=pay"})

    assert client.post(console_path(first) + kept, {"do": "claim"}).url == console_path(first) + kept
    assert client.post(console_path(first) + kept, {"do": "next"}).url == console_path(second) + kept
    assert client.post(console_path(second) + kept, {"do": "next"}).url == "../../?tag=pay"


@pytest.mark.parametrize("filters", ["project__tokens__digest=x", "event_type__exact=%00", "p=x&o=99"])
def test_a_bad_filter_does_not_stop_a_resolve(signed_in, owner, report, filters):
    url = f"{console_path(report())}?{urlencode({'_changelist_filters': filters})}"

    assert signed_in(owner).post(url, {"do": "next"}).status_code == 302


@pytest.mark.parametrize("action", ["dismiss", "comment"])
def test_a_bulk_action_keeps_the_filter_though_it_empties_the_last_page(signed_in, owner, project, hr, action):
    many_gaps(project, hr, 101)
    client, url = signed_in(owner), f"{GAPS}?who=nobody&p=3"
    [form] = forms_on(client.get(url))
    ticked = {"action": action, "index": "0", "_selected_action": form.options["_selected_action"]}

    reply = client.post(form.url, {**form.fields, **ticked}, follow=True)
    if action == "comment":
        [form] = forms_on(reply)
        reply = client.post(form.url, {**form.fields, "asked": "1", "note": "Seen"}, follow=True)

    assert reply.redirect_chain == [(url, 302)]
    assert "done for 1." in reply.text


def test_a_filter_with_too_many_values_says_so_and_takes_any(signed_in, owner, report):
    report("First", tags=["a"])
    assert "Type any other tag" not in signed_in(owner).get(GAPS).text
    for n in range(7):
        report(f"Question {n}", tags=[f"tag-{n}-{m}" for m in range(10)])

    assert "Type any other tag" in signed_in(owner).get(GAPS).text
    assert listed(signed_in(owner), tag="tag-6-9") == ["Question 6"]


def test_select_all_does_not_pass_off_a_capped_count_as_the_total(signed_in, owner, project, hr, monkeypatch):
    monkeypatch.setattr(pagination, "COUNTED", 60)
    many_gaps(project, hr, 61)

    assert "Select all 60 or more gaps" in signed_in(owner).get(GAPS).text


def test_merging_ticked_gaps_keeps_the_filter(signed_in, owner, report):
    ticked = {"action": "merge", "_selected_action": [report("One").pk, report("Two").pk]}

    assert signed_in(owner).post(f"{GAPS}?who=nobody", ticked).url.endswith("?_changelist_filters=who%3Dnobody")


def test_a_bulk_action_accounts_for_every_row_that_it_left(signed_in, owner, project, hr):
    for n, number in enumerate((4, 3, 2, 1, 1)):
        many_gaps(project, hr, number, assignee=User.objects.create_superuser(f"{n}@example.com"))
    ticked = {"action": "claim", "_selected_action": list(GapGroup.objects.values_list("pk", flat=True))}

    page = signed_in(owner).post(GAPS, ticked, follow=True).text

    assert "4 left unchanged. 0@example.com has it already." in page
    assert "2 left unchanged. 2@example.com has it already." in page
    assert "2 more left unchanged, for other reasons." in page


def test_a_note_survives_when_its_gap_was_handed_away_meanwhile(signed_in, owner, administrator, it, report):
    hand_over(group := report("Salaries"), it, by=administrator)

    reply = signed_in(owner).post(console_path(group), {"do": "resolve", "note": "My long <note>"})

    assert reply.status_code == 404
    assert "My long &lt;note&gt;" in reply.text
    assert "Salaries" not in reply.text


def test_on_a_phone_nothing_is_cut_off_covered_or_out_of_sight(page, live_server, owner, project, hr, report):
    group = report("How many days of annual leave can I carry over if I work part time, and who approves it? " * 2)
    many_gaps(project, hr, 49)
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(live_server.url + GAPS)
    sign_in(page, owner.email)
    page.wait_for_load_state()

    assert page.evaluate("document.documentElement.scrollHeight") < 8_000
    too_short = "cells => cells.filter(c => c.scrollHeight > c.clientHeight + 2).map(c => c.outerHTML)"
    assert page.eval_on_selector_all(".data-row > [class*=field-]", too_short) == []
    page.locator(".action-select").last.check()
    page.evaluate("scrollTo(0, 99999)")
    row = page.locator(".data-row").last.bounding_box()
    assert row["y"] + row["height"] < page.locator("#changelist-actions").bounding_box()["y"]

    page.goto(live_server.url + console_path(group) + "#decide")
    for button, answer in (("comment", "text=Write the comment first."), ("dismiss", ".k-undo")):
        unfold(page)
        with page.expect_navigation():
            page.click(f"[value={button}]")
        assert 0 <= page.locator(answer).bounding_box()["y"] < 800
