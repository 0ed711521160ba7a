from pkgutil import resolve_name

from audit.checks.table import CHECKS
from audit.context import Audit
from audit.conversations import stream
from audit.findings.kinds import KINDS
from audit.results import Result
from audit.running import run_audit
from knowledge.models import KnowledgeBase
from tests.support.audits import FRESH, NOW, message
from tests.support.site import ROOT

BOTH = "It is in /srv/x/y.txt. See gone.md."


def test_the_table_names_real_functions_and_every_kind_has_its_check():
    names = [name for check in CHECKS.values() for name in (check.prepare, check.store) if name]

    assert all(callable(resolve_name(name)) for name in names)
    assert {kind.check for kind in KINDS.values()} == set(CHECKS)


def test_a_bare_folder_needs_no_database():
    folder = KnowledgeBase(name="bare", path=str(ROOT / "fixtures/handbook"))
    logs = [{"path": str(ROOT / "tests/cases/transcripts/otel")}]
    outcome = run_audit(Audit(knowledge_base=folder, now=NOW, is_dry=True, activity=logs))

    assert not any(result.crash for result in outcome.results.values())
    assert {"broken_link", "personal_data", "read_failure"} <= {flag.code for flag in outcome.flags}


def test_checks_at_one_checkpoint_share_one_reading_of_the_logs(handbook, monkeypatch):
    opened, read_records = [], stream.read_records
    monkeypatch.setattr(stream, "read_records", lambda path: opened.append(path) or read_records(path))

    assert handbook.log(message(BOTH)).codes() == ["broken_citation", "server_path"]
    assert len(opened) == 1


def test_a_check_that_crashes_on_a_turn_spares_the_other_and_meets_the_turn_again(handbook, monkeypatch):
    handbook.write({"a.md": FRESH}).log(message(BOTH))
    with monkeypatch.context() as broken:
        broken.setattr("audit.checks.drift.check.Drift.grade", lambda *args: 1 / 0)
        outcome = run_audit(Audit(knowledge_base=handbook.row, now=NOW, is_dry=False), ["rules", "drift"])

    assert [flag.code for flag in outcome.flags] == ["server_path"]
    assert outcome.lines[2] == {
        "check": "drift",
        "light": "red",
        "text": "Drift: the check crashed (ZeroDivisionError)",
    }
    assert handbook.codes() == ["broken_citation"]


def test_a_caller_may_give_a_result_and_reads_what_was_cited(handbook):
    handbook.write({"a.md": FRESH}).log(message("Blue, per a.md."))
    audit = Audit(knowledge_base=handbook.row, now=NOW, is_dry=True, done_early={"rules": Result(skipped="known")})

    assert run_audit(audit, ["rules", "drift"]).lines[1]["text"] == "Rules: known"
    assert audit.cited == {"a.md"}
