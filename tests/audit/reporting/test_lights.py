"""Green means checked, and a light shows what is open."""

from datetime import timedelta

import pytest

from audit.checks.notes import conflicts
from audit.models import Finding
from audit.reporting.digest_notice import post_digest
from audit.reporting.lights import current_lights
from audit.triage import acknowledge_finding
from kebivo.core.models import Agent
from knowledge.conflicts import statements
from knowledge.links.suggestions import NEIGHBOURS, Headings
from tests.support.audits import FRESH, NOW, message

DAY = timedelta(days=1)
LEAK = "Write to pat.jones@gmail.com."


def light(handbook, check, now=NOW):
    return next(each for each in current_lights(handbook.row, now=now) if each["check"] == check)


def test_a_second_audit_after_the_digest_keeps_the_light_and_the_report(handbook, hr_mail):
    handbook.row.digest_to.add(hr_mail)
    first = handbook.log(message(LEAK, id="leak-1")).audit("rules").lines[1]
    post_digest(handbook.row, now=NOW, key="digest", may_repeat=False)

    assert handbook.audit("rules", now=NOW + timedelta(hours=6)).lines[1] == first
    assert first["light"] == "red"
    assert "leak-1" in (handbook.folder / "_audit/reports/2026-06-02/rules.md").read_text()


def test_a_light_is_red_until_its_findings_are_acknowledged(handbook, owner):
    handbook.log(message(LEAK)).audit("rules")
    line = handbook.audit("rules", now=NOW + DAY).lines[1]
    assert line["light"] == "red"
    assert line["text"] == "Rules: no new messages in the transcripts; 1 still open from earlier"
    handbook.log(message("Hello")).audit("rules", now=NOW + DAY)

    acknowledge_finding(Finding.objects.get(), by=owner)

    assert light(handbook, "rules", NOW + DAY)["light"] == "green"


def test_each_light_says_when_it_was_checked_and_an_old_one_is_not_green(handbook):
    handbook.write({"a.md": FRESH}).audit()
    assert light(handbook, "notes")["light"] == "green"

    handbook.audit("writes", now=NOW + 3 * DAY)

    notes = light(handbook, "notes", NOW + 3 * DAY)
    assert (notes["light"], notes["checked_at"]) == ("grey", NOW)


def test_a_folder_with_no_notes_is_not_green(handbook):
    assert handbook.audit().lines[0] == {
        "check": "notes",
        "light": "amber",
        "text": "Notes: there are no notes in the folder",
    }


def test_older_messages_are_not_called_none(handbook):
    assert handbook.log().audit("rules").lines[1]["text"] == "Rules: no messages in the transcripts"

    outcome = handbook.log(message("Hello", time="2026-01-05T12:00:00Z")).audit("rules", is_dry=True)

    assert outcome.lines[1]["text"] == "Rules: no new messages in the transcripts"


@pytest.mark.parametrize("empty", [lambda log: log.unlink(), lambda log: log.write_text("")], ids=["gone", "empty"])
def test_a_night_without_logs_does_not_make_history_new(handbook, empty):
    history = [message(LEAK, time="2026-01-05T12:00:00Z") for _ in range(19)] + [message(LEAK)]
    handbook.log(*history).audit("rules")
    empty(handbook.folder.with_name("logs") / "sales/log.jsonl")
    for _ in range(2):
        handbook.audit("rules")

    assert handbook.log(*history).codes("rules") == []
    assert Finding.objects.count() == 1


@pytest.mark.parametrize("is_dry", [True, False])
def test_a_first_audit_without_git_holds_a_transcripts_writes_against_the_agents_area(handbook, is_dry):
    Agent.objects.create(name="sales", writes=["agents/sales/"])
    write = {"id": "w", "time": "2026-06-01T12:00:00Z", "agent": "sales", "type": "write", "path": "a.md"}

    line = handbook.write({"a.md": FRESH}).log(write).audit("writes", is_dry=is_dry).lines[4]

    assert (line["light"], line["text"]) == ("red", "Writes: 1 unexplained change")


def test_a_conflict_after_a_long_table_is_found_and_a_cut_is_said(handbook, model, monkeypatch):
    table = "| Part | Price | Weight | Lead |\n|-|-|-|-|\n" + "".join(
        f"| p{n} | ${n + 1} | {n + 1} kg | {n + 2} days |\n" for n in range(200)
    )
    notes = {"a.md": f"{FRESH}{table}\nThe refund window is 30 days.", "b.md": FRESH + "The refund window is 90 days."}
    assert handbook.write(notes).codes("notes") == ["conflicting_notes"]
    monkeypatch.setattr(statements, "MOST_IN_A_NOTE", 100)

    outcome = handbook.write({"a.md": notes["a.md"] + "\n"}).audit()

    assert outcome.lines[0]["text"].endswith("1 note too long to check in full for conflicts")
    assert "a.md" in outcome.remarks[0]
    assert Finding.objects.get().status == "open"


def test_conflicts_past_the_most_that_are_listed_are_counted(handbook, model, monkeypatch):
    monkeypatch.setattr(conflicts, "MOST_LISTED", 1)
    text = FRESH + "The refund window is {0} days.\n\nPasswords expire after {0} days."

    line = handbook.write({"a.md": text.format(30), "b.md": text.format(90)}).audit().lines[0]

    assert line["text"].endswith("1 more conflict not listed")


def test_a_reply_with_more_values_than_are_compared_says_so(handbook):
    reply = " ".join(f"Revenue for May was ${n},000, per a.md." for n in range(1, 60))

    line = handbook.write({"a.md": FRESH}).log(message(reply)).audit("drift").lines[2]

    assert line["light"] == "amber"
    assert line["text"].endswith("only a reply's first 50 metric values were compared")


def test_a_heading_is_suggested_from_a_bounded_number_of_candidates():
    headings = Headings([f"Section number {n} of the list" for n in range(3_000)] + ["Carry over"], str.lower)

    assert len(list(headings.candidates("sectionnumber"))) <= 4 * NEIGHBOURS
    assert [headings.nearest(each) for each in ("carrying-over", "karry-over")] == ["Carry over"] * 2


def test_a_control_character_in_a_name_stays_out_of_the_report(handbook):
    handbook.write({"a\x1b[2J.md": FRESH + "[[gone\x1b]]"}).audit()

    report = (handbook.folder / "_audit/reports/2026-06-02/notes.md").read_text()

    assert "a?[2J.md" in report
    assert "\x1b" not in report


def test_home_says_how_many_of_the_open_findings_are_the_readers(handbook, it, owner, administrator, signed_in):
    links = {"pay/a.md": FRESH + "[[one]]", "kit/b.md": FRESH + "[[two]] [[three]]"}
    handbook.set(owners={"kit": it.pk}).write(links).audit()

    assert "3 findings open now, 1 for your teams." in signed_in(owner).get("/admin/").text
    assert "3 findings open now." in signed_in(administrator).get("/admin/").text
