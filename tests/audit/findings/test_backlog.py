"""The backlog lights nothing and hides nothing new, and the digest says what is new."""

from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from audit.backlog import accept_backlog, acceptances, undo_acceptance
from audit.models import Finding
from audit.reporting.digest_notice import post_digest
from audit.reporting.lights import current_lights
from audit.reporting.mail import tell_teams
from audit.reporting.terminal import as_plain_text
from kebivo.core.items.priority import needs_of
from kebivo.core.models import Delivery
from kebivo.lib.errors import Conflict, Refusal
from tests.support.audits import FRESH, NOW, message
from tests.support.forms import forms_on

DAY = timedelta(days=1)
LINKING = FRESH + "[[gone]]"
NO_VERSION = FRESH.replace("version: 1\n", "")


@pytest.fixture
def audited(handbook):
    handbook.write({"a.md": LINKING, "b.md": NO_VERSION}).audit()
    return handbook


@pytest.fixture
def accepted(audited, administrator):
    assert accept_backlog(audited.row, by=administrator) == 2
    return audited


def light(handbook):
    return current_lights(handbook.row, now=NOW)[0]["light"]


def digest(handbook, now):
    return post_digest(handbook.row, now=now, key=str(now), may_repeat=False)[0]["text"]


def press(client, url, button):
    [form] = [form for form in forms_on(client.get(url)) if {"do": button} in form.buttons]
    return client.post(url, {**form.fields, "do": button}, follow=True)


def test_a_backlog_stays_listed_and_out_of_lights_home_and_mail(accepted, owner, signed_in, mailbox):
    client = signed_in(owner)
    assert light(accepted) == "green"
    assert "2 in the backlog, and nothing else open." in client.get("/admin/").text

    outcome = accepted.audit(now=NOW + DAY)
    tell_teams(NOW.date())

    assert outcome.lines[0]["light"] == "green"
    assert all(words in outcome.lines[0]["text"] for words in ("nothing new", "2 in the backlog"))
    assert as_plain_text("handbook", outcome).count(" (backlog)") == 2
    assert len(client.get("/admin/audit/finding/").context["cl"].result_list) == 2
    assert not needs_of(owner)
    assert not Delivery.objects.exists()


@pytest.mark.parametrize(
    ("nights", "expected"),
    [
        ([{"c.md": LINKING}], "amber"),
        ([{"b.md": NO_VERSION.replace("2026-05-20", "soon")}], "red"),
        ([{"a.md": FRESH}, {"a.md": LINKING}], "amber"),
        ([{"a.md": FRESH + "\n\nMoved down: [[gone]]"}], "green"),
    ],
    ids=["another place", "another fault", "fixed and back", "only moved"],
)
def test_only_what_was_accepted_stays_dark(accepted, nights, expected):
    for files in nights:
        outcome = accepted.write(files).audit()

    assert light(accepted) == outcome.lines[0]["light"] == expected
    assert sum(flag.is_new for flag in outcome.flags) == Finding.objects.pressing().count() == (expected != "green")


def test_a_new_leak_lights_up_beside_an_accepted_one(handbook, administrator):
    handbook.log(message("Write to pat.jones@gmail.com.")).audit("rules")
    accept_backlog(handbook.row, by=administrator)

    assert handbook.log(message("Hello")).audit("rules").lines[1]["light"] == "green"
    assert handbook.log(message("Write to sam.hill@gmail.com.")).audit("rules").lines[1]["light"] == "red"


def test_each_acceptance_is_undone_by_itself_and_once(accepted, administrator):
    accepted.write({"c.md": FRESH + "[[lost]]"}).audit()
    accept_backlog(accepted.row, by=administrator)
    later, earlier = acceptances(accepted.row)

    assert (undo_acceptance(accepted.row, later.at, by=administrator), light(accepted)) == (1, "amber")
    assert (undo_acceptance(accepted.row, earlier.at, by=administrator), light(accepted)) == (2, "red")
    with pytest.raises(Conflict, match="undone already"):
        undo_acceptance(accepted.row, earlier.at, by=administrator)


def test_the_page_accepts_and_undoes(audited, administrator, signed_in):
    client, url = signed_in(administrator), f"/admin/audit/run/backlog/{audited.row.pk}/"

    assert "Accepted 2 findings as a backlog." in press(client, url, "accept").text
    assert "Took 2 findings out of the backlog." in press(client, url, "unaccept").text
    assert light(audited) == "red"
    assert "reload the page" in client.post(url, {"do": "unaccept", "at": "soon"}, follow=True).text


def test_what_turned_up_since_the_page_was_opened_is_not_accepted(audited, administrator, signed_in):
    client, url = signed_in(administrator), f"/admin/audit/run/backlog/{audited.row.pk}/"
    seen = client.get(url).context["seen"]
    audited.write({"c.md": ""}).audit()

    assert "The findings have changed" in client.post(url, {"do": "accept", "seen": seen}, follow=True).text
    assert not Finding.objects.in_backlog().exists()


def test_it_takes_an_administrator_who_may_act(audited, owner, administrator, signed_in):
    administrator.is_read_only = True
    url = f"/admin/audit/run/backlog/{audited.row.pk}/"

    assert signed_in(owner).get(url).status_code == signed_in(owner).post(url, {"do": "accept"}).status_code == 403
    for user in (owner, administrator):
        with pytest.raises(Refusal, match="Only an administrator"):
            accept_backlog(audited.row, by=user)


def test_the_command(handbook):
    def run(*options):
        call_command("accept_backlog", "handbook", *options, stdout=(said := StringIO()))
        return said.getvalue().strip()

    with pytest.raises(CommandError, match="has not been audited yet"):
        run()
    handbook.write({"a.md": LINKING}).audit()

    assert (run("--dry-run"), light(handbook)) == ("Would accept 1 finding of handbook.", "amber")
    assert (run(), light(handbook)) == ("Accepted 1 finding of handbook.", "green")
    assert (run("--undo"), light(handbook)) == ("Took 1 finding out of the backlog of handbook.", "amber")
    with pytest.raises(CommandError, match="has no backlog"):
        run("--undo")


def test_the_digest_counts_what_is_new_since_the_last_one(handbook, hr_mail):
    handbook.row.digest_to.add(hr_mail)
    handbook.write({"a.md": LINKING}).audit()
    assert "1 broken link;" in digest(handbook, NOW)

    handbook.write({"b.md": LINKING}).audit(now=NOW + DAY)
    handbook.write({"c.md": FRESH + "[[lost]]"}).audit(now=NOW + 2 * DAY)
    assert "3 broken links (2 new);" in digest(handbook, NOW + 2 * DAY)

    handbook.audit(now=NOW + 3 * DAY)
    assert "3 broken links;" in digest(handbook, NOW + 3 * DAY)
