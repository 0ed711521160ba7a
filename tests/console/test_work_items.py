import csv
import io
import re
from datetime import timedelta
from html import unescape

import pytest
from django.utils import timezone

from audit.models import Finding
from feedback.gaps.models import GapGroup
from feedback.gaps.status import resolve_group
from kebivo.core.links import console_path
from kebivo.core.models import Team, User
from tests.support.audits import message
from tests.support.threads import at_once

GAPS = "/admin/feedback/gapgroup/"


@pytest.fixture(params=["gap", "rejection", "finding"])
def item(request, report, reject, handbook):
    if request.param == "finding":
        handbook.write({"a.md": "No front matter."}).audit()
        return Finding.objects.get()
    return report() if request.param == "gap" else reject()


@pytest.fixture
def colleague(hr):
    return hr.members.create(email="second@example.com", name="A colleague")


def list_of(item):
    return console_path(item).rsplit("/", 3)[0] + "/"


def listed(client, item, **query):
    return item in client.get(list_of(item), query).context["cl"].result_list


def undo(client, page):
    return client.post(re.search(r"/admin/undo/[\w-]+/", page.text)[0], follow=True)


def test_claim_assign_and_comment(item, owner, colleague, outsider, signed_in):
    client, page = signed_in(owner), console_path(item)

    client.post(page, {"do": "claim"})
    assert listed(client, item, who="me")
    late = signed_in(colleague).post(page, {"do": "assign", "person": colleague.pk, "was": "", "note": "Mine?"})
    assert (late.status_code, "Mine?" in late.text) == (409, True)
    assert client.post(page, {"do": "assign", "person": outsider.pk}).status_code == 422
    client.post(page, {"do": "assign", "person": colleague.pk, "was": owner.pk})

    shown = client.post(page, {"do": "comment", "note": "Over to you."}, follow=True).text
    assert all(text in shown for text in ("With A colleague", "Over to you.", "Claimed"))


def test_a_hand_over_sticks_and_can_be_undone(item, owner, outsider, it, signed_in, report, handbook):
    client = signed_in(owner)

    done = client.post(console_path(item), {"do": "hand", "team": it.pk}, follow=True)
    report(), handbook.write({"a.md": "Still none."}).audit()

    assert (listed(client, item), listed(signed_in(outsider), item)) == (False, True)
    assert "undone already" in undo(signed_in(outsider), done).text
    undo(client, done)
    assert (listed(client, item), listed(signed_in(outsider), item)) == (True, False)


def test_snoozing_in_bulk_asks_for_the_day_and_ends_on_it(item, owner, signed_in, monkeypatch):
    client, ticked, now = signed_in(owner), {"action": "snooze", "_selected_action": item.pk}, timezone.now()
    assert "Snooze it until" in client.post(list_of(item), {**ticked, "index": 0}).text
    assert "in the future" in client.post(list_of(item), {**ticked, "asked": 1, "day": "2020-01-01"}).text

    client.post(list_of(item), {**ticked, "asked": 1, "day": (now + timedelta(2)).date()})

    assert (listed(client, item), listed(client, item, status="snoozed")) == (False, True)
    assert console_path(item) not in client.get("/admin/").text
    monkeypatch.setattr(timezone, "now", lambda: now + timedelta(3))
    assert listed(client, item)


def test_a_read_only_person_sees_it_and_changes_nothing(item, owner, signed_in):
    User.objects.update(is_read_only=True)
    client = signed_in(owner)

    assert 'name="do"' not in client.get(console_path(item)).text
    assert client.post(console_path(item), {"do": "claim"}).status_code == 403
    assert client.post(list_of(item), {"action": "claim", "_selected_action": item.pk}).status_code == 403
    assert client.post("/admin/me/", {"mail": "weekly"}).status_code == 302


def test_a_gap_sleeps_until_it_is_asked_so_many_more_times(report, owner, signed_in):
    signed_in(owner).post(console_path(report()), {"do": "snooze", "times": 2})

    assert [report().is_snoozed for _ in range(2)] == [True, False]


def test_resolve_and_open_the_next(report, owner, signed_in):
    first, _, most_asked, _ = map(report, "abcc")

    assert signed_in(owner).post(console_path(first), {"do": "next"}).url == console_path(most_asked)
    assert GapGroup.objects.get(pk=first.pk).status == "resolved"


def test_an_undo_in_bulk_leaves_what_has_changed_since(report, owner, signed_in):
    client, groups = signed_in(owner), list(map(report, "abc"))
    done = client.post(GAPS, {"action": "resolve", "_selected_action": [group.pk for group in groups]}, follow=True)
    client.post(console_path(groups[0]), {"do": "claim"})

    assert "1 item had changed since" in undo(client, done).text
    assert list(GapGroup.objects.order_by("pk").values_list("status", flat=True)) == ["resolved", "open", "open"]
    assert not groups[1].history.filter(kind="resolved").exists()


@pytest.mark.django_db(transaction=True)
def test_two_people_at_once_lose_nothing(report, owner, colleague, signed_in):
    page, one, other = console_path(group := report()), signed_in(owner), signed_in(colleague)

    at_once(
        lambda: one.post(page, {"do": "resolve", "note": "A"}), lambda: other.post(page, {"do": "claim", "note": "B"})
    )

    assert GapGroup.objects.values_list("status", "assignee").get() == ("resolved", colleague.pk)
    assert {"A", "B"} < set(group.history.values_list("text", flat=True))


def test_an_outdated_form_does_not_undo_someone_elses_save(administrator, hr, signed_in):
    client, page = signed_in(administrator), console_path(hr)

    def seen(reply):
        return {"_seen": unescape(re.search(r'name="_seen" value="(.*?)"', reply.text)[1])}

    opened = client.get(page)
    client.post(page, {"name": "people", **seen(opened)})
    late = client.post(page, {"name": "hr", "members": administrator.pk, **seen(opened)})

    assert "Someone changed this to “people”" in late.text
    assert client.post(page, {"name": "people", "members": administrator.pk, **seen(late)}).status_code == 302
    assert Team.objects.get().members.count() == 1


def test_home_puts_the_most_pressing_first(report, reject, handbook, owner, signed_in):
    report("rare"), reject(rejection_reason="Too rude")
    resolve_group(report("came back"), by=owner, note=""), report("came back")
    handbook.log(message("Her address is nora.vance@example.com")).audit("rules")

    home = signed_in(owner).get("/admin/").context

    assert [row.title for row in home["shown"]] == ["came back", "rare"]
    assert [str(need.item) for need in home["needs"]] == ["sales gave out someone's email address", "Too rude"]


def test_a_new_installation_ticks_off_its_first_steps(administrator, signed_in, report, handbook):
    client = signed_in(administrator)
    before = client.get("/admin/").text.count(">Done<")

    report(source="import", import_key="1")
    assert client.get("/admin/").text.count(">Done<") == before + 1
    report()
    assert client.get("/admin/").text.count(">Done<") == before + 2
    handbook.write({"a.md": "x"}).audit()
    assert "First steps" not in client.get("/admin/").text


def test_each_charted_number_leads_to_its_items(report, reject, handbook, owner, signed_in):
    for question in "abc":
        resolve_group(report(question, tags=["leave"]), by=owner, note="")
    report("a", tags=["leave"]), report("d"), reject(), reject(producing_node_id="other")
    handbook.write({"a.md": "x", "b.md": "y"}).audit(now=timezone.now())
    Finding.objects.filter(pk=Finding.objects.first().pk).update(is_noise=True)
    client = signed_in(owner)

    page = client.get("/admin/progress/").text

    links = [(unescape(url), text) for url, text in re.findall(r'<td><a href="([^"]*\?[^"]*)">([^<]*)', page)]
    shown = {(text, client.get(url).context["cl"].result_count) for url, text in links if text != "0"}
    rates = {("under an hour", 3), ("33% (1 of 3)", 1), ("50% (1 of 2), too noisy", 1)}
    assert shown == {("4", 4), ("3", 3), ("2", 2), ("1", 1), *rates}


def test_a_list_exports_what_it_shows_as_text(report, owner, signed_in):
    report('=1+1, "café" <b>', tags=["x"]), report("filtered out")

    exported = signed_in(owner).get(f"{GAPS}export/", {"tag": "x"}).getvalue().decode("utf-8-sig")

    [row] = csv.DictReader(io.StringIO(exported))
    assert (row["Question"], row["Status"], row["Teams"]) == ('\'=1+1, "café" <b>', "Open", "hr")
