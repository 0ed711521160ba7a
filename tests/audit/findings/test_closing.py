"""Fixed means seen fixed."""

import shutil

import pytest

from audit.checks.behaviour import files
from audit.checks.behaviour.check import Behaviour
from audit.checks.behaviour.check import TestCase as Case
from audit.context import Audit
from audit.models import Finding
from audit.running import run_audit
from audit.triage import mark_noise
from tests.support.audits import FRESH, NOW, message

STALE = FRESH.replace("2026", "2024")
REFUNDS = FRESH + "# Refunds\n\nThe refund window is 30 days."


def status(code):
    return Finding.objects.get(code=code).status


@pytest.mark.parametrize(
    "leave_out",
    [
        lambda handbook: handbook.set(ignore=["share/"]),
        lambda handbook: handbook.set(reports="share"),
        lambda handbook: handbook.set(tests="share"),
        lambda handbook: (handbook.folder / "share/b.md").unlink(),
    ],
    ids=["ignored", "reports", "tests", "emptied"],
)
def test_a_note_that_is_left_out_is_no_longer_checked(handbook, leave_out):
    handbook.write({"a.md": FRESH, "share/b.md": STALE + "[[gone]]"}).audit()

    leave_out(handbook)

    assert "2 findings no longer checked" in handbook.audit().lines[0]["text"]
    assert (status("stale_note"), status("broken_link")) == ("unchecked", "unchecked")


def test_a_share_that_is_mounted_again_keeps_its_marks_and_has_not_come_back(handbook, owner):
    notes = {"a.md": FRESH, "share/b.md": STALE + "[[gone]]"}
    handbook.write(notes).audit()
    mark_noise(Finding.objects.get(code="broken_link"), by=owner)
    shutil.rmtree(handbook.folder / "share")
    handbook.audit()

    [flag] = handbook.write(notes).audit().flags

    assert (flag.code, flag.is_new) == ("stale_note", False)
    assert list(Finding.objects.values_list("status", "has_come_back")) == [("open", False)] * 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (FRESH, "fixed"),
        (STALE.replace("active", "archived"), "fixed"),
        (FRESH.replace("2026-05-20", "soon"), "open"),
        (FRESH.replace("2026", "2062"), "open"),
        ("No front matter", "open"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x81\x8d", "open"),
    ],
    ids=range(6),
)
def test_a_stale_note_is_fixed_only_by_a_date_that_was_read(handbook, text, expected):
    handbook.write({"a.md": STALE}).audit()

    handbook.write({"a.md": text}).audit()

    assert status("stale_note") == expected


@pytest.mark.parametrize(("is_deleted", "reason"), [(False, "no longer says when it was updated"), (True, "deleted")])
def test_the_history_says_why_a_stale_note_is_no_longer_checked(handbook, is_deleted, reason):
    handbook.set(required_fields=[]).write({"a.md": STALE, "b.md": FRESH}).audit()
    handbook.write({"a.md": "---\nstatus: active\n---\nText"})
    if is_deleted:
        (handbook.folder / "a.md").unlink()

    handbook.audit()

    assert reason in Finding.objects.get(code="stale_note").history.get(what="No longer checked").text


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda handbook: handbook.write({"b.md": FRESH + "# Part"}), "fixed"),
        (lambda handbook: handbook.write({"a.md": FRESH}), "fixed"),
        (lambda handbook: handbook.set(ignore=["b.md"]), "unchecked"),
        (lambda handbook: (handbook.folder / "b.md").unlink(), "unchecked"),
        (lambda handbook: handbook.write({"b.md": "[" * 6000}), "open"),
    ],
    ids=range(5),
)
def test_a_heading_link_is_fixed_only_if_its_target_was_read(handbook, change, expected):
    handbook.write({"a.md": FRESH + "[[b#Part]]", "b.md": FRESH}).audit()

    change(handbook)
    handbook.audit()

    assert status("broken_anchor") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Answers\n\nThe refund window is 30 days.", "fixed"),
        ("# Refund questions\n\nThe refund window is 90 days.", "open"),
        ("# Enterprise plan\n\nThe refund window is 90 days.", "unchecked"),
    ],
)
def test_a_conflict_is_not_fixed_by_a_new_title(handbook, model, text, expected):
    handbook.write({"a.md": REFUNDS, "b.md": FRESH + "# Answers\n\nThe refund window is 90 days."}).audit()

    handbook.write({"b.md": FRESH + text}).audit()

    assert status("conflicting_notes") == expected


def run_test(handbook, failure, *, name="t"):
    """Through the real check, with the agent's graded replies given."""
    test = files.Test(agent="sales", question="How many?", must_contain=["25"])
    reply = {"passed": not failure, "reply": "Some.", "failures": [failure] if failure else [], "error": None}
    case = Case(path=f"{name}.yaml", name=name, shown_at=f"{name}.yaml", team_id=None, test=test)
    result = Behaviour([case], lambda tests: [[reply] * 3]).result()
    audit = Audit(knowledge_base=handbook.row, now=NOW, is_dry=False, done_early={"behaviour": result})
    return run_audit(audit, ["behaviour"]).flags


@pytest.mark.parametrize(("name", "expected"), [("t", "fixed"), ("another", "unchecked")])
def test_a_failed_test_is_fixed_only_by_passing(handbook, name, expected):
    run_test(handbook, "“25” is not there")

    run_test(handbook, "", name=name)

    assert status("behaviour_failed") == expected


def test_deleting_the_only_test_fixes_nothing(handbook):
    run_test(handbook, "“25” is not there")

    handbook.audit("behaviour")

    assert status("behaviour_failed") == "unchecked"


def test_noise_on_a_test_does_not_hide_another_failure(handbook, owner):
    run_test(handbook, "“25” is not there")
    mark_noise(Finding.objects.get(), by=owner)

    assert run_test(handbook, "“25” is not there") == []
    assert len(run_test(handbook, "“@” is there")) == 1


@pytest.mark.parametrize(("is_deleted", "expected"), [(False, "fixed"), (True, "unchecked")])
def test_an_unreadable_log_is_fixed_only_when_it_is_read(handbook, is_deleted, expected):
    handbook.log(message("Hello"), "not JSON").audit("rules")

    (handbook.folder.with_name("logs") / "sales/log.jsonl").unlink()
    if not is_deleted:
        handbook.log(message("Hello"))
    handbook.audit("rules")

    assert status("unreadable_activity") == expected
