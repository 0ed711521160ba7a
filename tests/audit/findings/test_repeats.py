"""Findings with one cause are one item wherever people read, and stay apart in the JSON and the database."""

import json
from importlib import import_module

import pytest
from django.apps import apps

from audit.models import Finding, FindingChange
from audit.reporting.mail import tell_teams
from audit.reporting.terminal import as_json, as_plain_text
from kebivo.core.items.priority import needs_of
from kebivo.core.links import console_path
from kebivo.core.models import Agent
from tests.support.audits import FRESH, NOW, message
from tests.support.browser import sign_in
from tests.support.mail import read_by, send_waiting

LIST = "/admin/audit/finding/"
HEADLINE = "12 notes lack the required fields version, status and updated"


def notes(number, head="", folder=""):
    return {f"{folder}{len(head)}-{n}.md": f"{head}Text.\n" for n in range(number)}


def citing(number, agent="sales"):
    return [message(f"Reply {'x' * n}: see [[gone]].", agent=agent, session=f"{agent}{n}") for n in range(number)]


def items(outcome):
    return as_plain_text("handbook", outcome).partition("\n\n")[0].splitlines()


def rows(client, query=""):
    return [str(finding) for finding in client.get(LIST + query).context["cl"].result_list]


@pytest.mark.parametrize(("lacking", "complete", "lines"), [(9, 0, 9), (10, 0, 1), (9, 1, 9), (10, 1, 1), (18, 2, 18)])
def test_a_convention_is_missing_in_more_than_nine_in_ten_of_ten_notes(handbook, lacking, complete, lines):
    outcome = handbook.write(notes(lacking) | notes(complete, FRESH)).audit()

    assert len(items(outcome)) == lines
    assert len(json.loads(as_json("handbook", outcome))["findings"]) == lacking
    assert outcome.lines[0]["light"] == "red"


def test_only_the_unused_field_is_folded_and_other_faults_keep_their_lines(handbook):
    head = FRESH.replace("version: 1\n", "")
    odd = {"undated.md": "---\nstatus: active\n---\n", "soon.md": head.replace("2026-05-20", "soon")}

    lines = items(handbook.write(notes(12, head) | odd).audit())

    [folded] = [line for line in lines if "12 notes lack the required field version" in line]
    assert "`required_fields: [status, updated]`" in folded
    assert {line.partition(":")[0] for line in lines if line != folded} == set(odd)


def test_the_command_names_the_option_that_ends_it(site):
    for name, text in notes(12).items():
        site.write(f"docs/{name}", text)

    def audit(*options, status):
        return site.run("audit_kb", "docs", "--only", "notes", *options, status=status)

    text = audit(status=1).stdout
    assert HEADLINE in text
    assert "add --required-fields none" in text
    assert "nothing wrong" in audit("--required-fields", "none", status=0).stdout
    assert "the required fields title and owner" in audit("--required-fields", "title, owner", status=1).stdout
    assert "needs `none`, or names" in audit("--required-fields", "none,title", status=2).stderr


def test_a_convention_is_one_item_on_pages_in_mail_and_in_the_report(handbook, owner, signed_in, mailbox):
    handbook.write(notes(12)).audit()
    tell_teams(NOW.date())
    send_waiting()
    client, mail = signed_in(owner), read_by(mailbox, owner.email)

    assert rows(client) == [str(need.item) for need in needs_of(owner)] == [HEADLINE]
    assert "ask an administrator" in client.get(console_path(Finding.objects.first())).text
    assert all(words in mail for words in ("1 new finding", HEADLINE, "Required fields"))
    report = (handbook.folder / "_audit/reports/2026-06-02/notes.md").read_text()
    assert (report.count("\n- "), report.count("\n  - ")) == (1, 12)


def test_dropping_the_requirement_fixes_nothing(handbook):
    handbook.write(notes(6) | notes(6, "---\ntitle: A\n---\n")).audit()

    assert handbook.set(required_fields=[]).audit().lines[0]["light"] == "green"
    assert set(Finding.objects.values_list("status", flat=True)) == {"unchecked"}


def test_replies_that_cite_one_missing_note_are_one_line(handbook):
    outcome = handbook.write({"a.md": FRESH}).log(*citing(20), *citing(10, "desk")).audit("drift")

    [line] = items(outcome)
    assert "(30 times, by " in line
    findings = json.loads(as_json("handbook", outcome))["findings"]
    assert len(findings) == 30
    assert " ".join(findings[0]) == "check code message path line target suggestion agent event_ids new"


def test_links_to_one_missing_page_are_one_line_and_namesakes_are_not(handbook):
    head = f"{FRESH}[more](overview.md)\n"
    outcome = handbook.write(notes(6, head, "pay/") | notes(1, head, "kit/")).audit()

    many, single = items(outcome)
    assert "(6 places, also " in many
    assert many.endswith("and 2 more)")
    assert single.startswith("kit/")


def test_each_leak_of_personal_data_stands_alone(handbook, owner, signed_in):
    leaks = [message(f"Reply {'x' * n}: write to pat.jones@gmail.com.", session=str(n)) for n in range(4)]

    assert len(items(handbook.log(*leaks).audit("rules"))) == len(rows(signed_in(owner))) == 4


@pytest.fixture
def two_teams(handbook, it):
    Agent.objects.create(name="desk", team=it)
    return handbook.write({"a.md": FRESH}).log(*citing(5), *citing(3, "desk")).audit("drift")


def test_a_row_counts_only_what_its_reader_owns(two_teams, owner, outsider, administrator, signed_in):
    for user, number in ((owner, 5), (outsider, 3), (administrator, 8)):
        client, own = signed_in(user), Finding.objects.visible_to(user).first()
        assert rows(client) == rows(client, "?q=gone") == [f"An agent cited gone, which doesn't exist ({number} times)"]
        assert f"This happened {number} times" in client.get(console_path(own)).text
        assert len(rows(client, f"?like={own.pk}")) == number


def test_a_row_opens_out_for_no_one_else(two_teams, outsider, hr, signed_in):
    for like in (Finding.objects.filter(team=hr).first().pk, "x", "9" * 30):
        assert signed_in(outsider).get(f"{LIST}?like={like}").url.endswith("?e=1")


def test_ticking_a_row_ticks_ones_own_repeats_unless_it_is_opened_out(two_teams, owner, hr, it, signed_in):
    client, own = signed_in(owner), Finding.objects.filter(team=hr)
    first, last = own.order_by("pk").first(), own.order_by("pk").last()

    client.post(f"{LIST}?like={first.pk}", {"action": "acknowledge", "_selected_action": first.pk, "index": 0})
    assert rows(client) == ["An agent cited gone, which doesn't exist (4 times)"]
    client.post(LIST, {"action": "acknowledge", "_selected_action": last.pk, "index": 0})
    assert [finding.team for finding in Finding.objects.filter(status="open")] == [it] * 3


def test_an_upgrade_gives_open_findings_the_cause_that_new_ones_get(handbook):
    handbook.write({"a.md": FRESH}).log(*citing(2), message("It is in /home/deploy/app/secrets.txt."))
    assert handbook.codes() == ["broken_citation", "broken_citation", "server_path"]
    causes = dict(Finding.objects.values_list("pk", "cause"))
    Finding.objects.update(cause="")

    import_module("audit.migrations.0009_causes_of_open_findings").fill_causes(apps, None)

    assert dict(Finding.objects.values_list("pk", "cause")) == causes


def test_acknowledging_all_from_one_page_keeps_the_typed_note(live_server, handbook, owner, page):
    handbook.write({"a.md": FRESH}).log(*citing(3)).audit("drift")
    page.goto(live_server.url + "/admin/")
    sign_in(page, owner.email)

    page.click("text=(3 times)")
    page.fill("#decide [name=note]", "Restored it")
    page.click("text=Acknowledge all 3")

    page.locator("text=Acknowledge: done for 3.").wait_for()
    assert FindingChange.objects.filter(text="Restored it").count() == 3
