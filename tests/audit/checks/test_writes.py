from datetime import timedelta

import pytest

from kebivo.core.models import Agent
from tests.support.audits import NOW

LATER = NOW + timedelta(days=1)


@pytest.fixture
def kb(handbook):
    Agent.objects.create(name="sales", writes=["agents/sales/"])
    return handbook.write({name: name for name in ("a.md", "b.md", "logo.png", "agents/sales/n.md")})


def wrote(path, **more):
    return {"id": path, "time": "2026-06-02T12:00:00Z", "agent": "sales", "type": "write", "path": path, **more}


def sources(kb, now=LATER):
    return [tuple(row.values())[:4] for row in kb.audit("writes", now=now).results["writes"].rows]


def test_without_git_the_first_run_takes_a_baseline_and_a_founders_saves_raise_nothing(kb):
    assert kb.audit("writes", is_dry=True).lines[4]["light"] == "grey"
    assert "baseline" in kb.audit("notes,writes").lines[4]["text"]
    (kb.folder / "b.md").rename(kb.folder / "c.md")
    (kb.folder / "logo.png").unlink()

    kb.write({"a.md": "edited", "new.md": "new", "agents/sales/n.md": "agents/sales/n.md"})

    changes = {"a.md": "modified", "c.md": "renamed", "logo.png": "deleted", "new.md": "added"}
    assert sources(kb) == [(path, change, "human", None) for path, change in changes.items()]
    assert kb.row.runs.latest().digest[4] == {
        "check": "writes",
        "light": "green",
        "text": "Writes: 4, all from expected sources",
        "plain": "4 changed, all as expected",
    }


def test_transcripts_explain_or_expose_an_agents_writes(kb):
    kb.log().audit("writes")
    kb.write(dict.fromkeys(["a.md", "b.md", "agents/sales/n.md", "agents/sales/odd.md"], "changed"))

    kb.log(wrote("/srv/kb/agents/sales/n.md"), wrote("a.md"), wrote("b.md", ok=False))

    assert sources(kb) == [
        ("a.md", "modified", "unexplained", "sales"),
        ("agents/sales/n.md", "modified", "agent", "sales"),
        ("agents/sales/odd.md", "added", "unexplained", None),
        ("b.md", "modified", "human", None),
    ]
    assert kb.row.findings.filter(code="unexplained_write").count() == 2


def test_a_commits_author_explains_it(kb):
    assert {row[1:] for row in sources(kb.commit(), NOW)} == {("added", "human", "Pat Example")}

    kb.write({"agents/sales/n.md": "by hand"}).commit()
    kb.write({"agents/sales/own.md": "x", "a.md": "x"}).commit(author="sales[bot]")

    assert sources(kb) == [
        ("a.md", "modified", "unexplained", "sales"),
        ("agents/sales/n.md", "modified", "human", "Pat Example"),
        ("agents/sales/own.md", "added", "agent", "sales"),
    ]
    assert sources(kb.write({"agents/sales/n.md": "unsaved"})) == [
        ("agents/sales/n.md", "modified", "unexplained", None)
    ]
