import shutil
from datetime import timedelta

import pytest
from django.utils import timezone

from audit.models import Finding
from audit.reporting.mail import tell_teams
from audit.triage import mark_noise
from kebivo.core.items.working import snooze_item
from kebivo.core.jobs.leases import claim
from kebivo.core.links import console_path
from kebivo.core.models import Delivery
from kebivo.lib.errors import Refusal
from tests.support.audits import FRESH, NOW

DAY = timedelta(days=1)


def test_a_finding_is_new_then_still_open_then_fixed_then_back(handbook):
    def night(number, text):
        return [flag.is_new for flag in handbook.write({"a.md": FRESH + text}).audit(now=NOW + number * DAY).flags]

    assert night(0, "[[gone]]") == [True]
    assert night(1, "\n\nMoved down. [[gone]]") == [False]
    assert night(2, "") == []
    assert Finding.objects.get().status == "fixed"
    assert night(3, "[[gone]]") == [True]
    assert [change.what for change in Finding.objects.get(status="open").history.all()] == ["Fixed", "Came back"]


def test_many_links_to_one_missing_note_are_one_thing_to_fix_and_come_first(handbook):
    notes = {f"{n}/a.md": FRESH + "[[Gone]] [x](../gone.md)" for n in range(30)}

    outcome = handbook.write({"0.md": "[[rare]]", **notes}).audit()

    assert [len(finding.places) for finding in Finding.objects.order_by("-weight")] == [60, 1, 1]
    assert (len(outcome.flags), outcome.flags[0].target) == (62, "Gone")


def test_a_finding_goes_to_the_notes_owner_else_its_folders_else_the_default(handbook, it, outsider):
    notes = {
        "a.md": "",
        "kit/b.md": "",
        "kit/c.md": "---\nowner: HR\n---",
        "d.md": f"---\nowner: {outsider.email}\n---",
    }

    handbook.set(owners={"kit/": it.pk}).write(notes).audit()

    assert {each.where: each.team.name for each in Finding.objects.all()} == {
        "a.md": "hr",
        "kit/b.md": "it",
        "kit/c.md": "hr",
        "d.md": "it",
    }


def test_noise_and_snoozes_leave_the_digest(handbook, owner):
    handbook.write({"a.md": "", "b.md": ""}).audit()
    noise, snoozed = Finding.objects.all()
    mark_noise(noise, by=owner)
    snooze_item(snoozed, timezone.now() + timedelta(days=7), by=owner)

    assert handbook.audit().lines[0]["light"] == "green"
    Finding.objects.update(snoozed_until=timezone.now())
    assert [flag.path for flag in handbook.audit().flags] == [snoozed.where]


def test_a_fix_ends_a_snooze(handbook, owner, signed_in):
    handbook.write({"a.md": FRESH + "[[gone]]"}).audit()
    snooze_item(Finding.objects.get(), timezone.now() + timedelta(days=7), by=owner)

    handbook.write({"a.md": FRESH}).audit()
    assert "End the snooze" not in signed_in(owner).get(console_path(Finding.objects.get())).text

    assert len(handbook.write({"a.md": FRESH + "[[gone]]"}).audit().flags) == 1
    assert Finding.objects.waiting().get().has_come_back


def test_the_line_counts_what_is_new(handbook):
    handbook.write({"a.md": FRESH + "[[x]] [[y]]", "old.md": FRESH.replace("2026", "2025")}).audit()

    outcome = handbook.write({"b.md": FRESH + "[[z]]"}).audit(now=NOW + DAY)

    assert outcome.lines[0] == {
        "check": "notes",
        "light": "amber",
        "text": "Notes: 3 broken links (1 new), 1 stale of 3; conflicts not checked",
    }


@pytest.mark.parametrize("is_emptied", [True, False])
def test_a_missing_or_emptied_folder_fixes_nothing(handbook, is_emptied):
    handbook.write({"a.md": ""}).audit()
    (handbook.folder / "a.md").unlink() if is_emptied else shutil.rmtree(handbook.folder)

    with pytest.raises(Refusal, match="The folder of handbook"):
        handbook.audit()

    assert (Finding.objects.get().status, handbook.row.notes.count()) == ("open", 1)


def test_a_second_run_at_the_same_time_is_refused(handbook):
    claim(f"audit:{handbook.row.pk}")

    with pytest.raises(Refusal, match="already running"):
        handbook.audit()


def test_reports_are_sound_notes_and_the_only_thing_written(handbook):
    handbook.set(required_fields=["version", "Reviewed by"]).write({"a (1) [x].md": "[[gone`]] [b](<c d.md>)"})
    for _ in range(2):
        handbook.audit()

    files = sorted(str(path.relative_to(handbook.folder)) for path in handbook.folder.rglob("*") if path.is_file())
    assert files == ["_audit/reports/2026-06-02/notes.md", "a (1) [x].md"]
    as_notes = handbook.set(reports="elsewhere").audit(is_dry=True)
    assert {flag.path for flag in as_notes.flags} == {"a (1) [x].md"}
    assert as_notes.results["notes"].counts == {"notes": 2, "links": 5, "conflicts_unchecked": 1}


def test_a_folder_that_cannot_be_written_is_remarked_on(handbook):
    outcome = handbook.write({"a.md": FRESH, "_audit": "a file in the way"}).audit()

    assert "No reports were written" in outcome.remarks[0]
    assert outcome.lines[0]["light"] == "green"


def test_a_crashed_check_is_red_and_fixes_nothing(handbook, monkeypatch):
    handbook.write({"a.md": ""}).audit()
    monkeypatch.setattr("audit.checks.notes.check.Notes.result", lambda check: 1 / 0)

    with pytest.raises(AssertionError):
        handbook.audit()

    assert handbook.row.runs.latest().digest[0]["light"] == "red"
    assert Finding.objects.get().status == "open"


def test_a_team_gets_one_mail_a_night(handbook, owner, mailbox):
    for name, night in (("a.md", NOW), ("b.md", NOW), ("c.md", NOW + DAY)):
        handbook.write({name: ""}).audit(now=night)
        tell_teams(night.date())

    mails = Delivery.objects.order_by("id")
    assert [mail.subject for mail in mails] == ["[Audit] hr — 1 new finding", "[Audit] hr — 2 new findings"]
    assert mails[0].destination.to == [owner.email]


def test_an_owner_finds_a_note_and_mutes_its_finding(handbook, signed_in, owner):
    handbook.write({"a.md": FRESH + "Sabbaticals [[gone]]", "b.md": FRESH + "[[a]]"}).audit()
    Finding.objects.update(first_seen_at=timezone.now())
    client = signed_in(owner)

    [note] = client.get("/admin/knowledge/note/?q=sabbatical").context["cl"].result_list
    page = client.get(console_path(note))
    client.post(console_path(Finding.objects.get()), {"do": "noise"})

    links = {heading: [each.path for each in notes] for heading, notes, _ in page.context["links"]}
    assert links["Linked from"] == ["b.md"]
    assert "Broken link" in page.text
    assert "more than one in five" in client.get("/admin/audit/finding/").text
