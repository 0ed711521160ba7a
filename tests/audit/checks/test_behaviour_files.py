"""From a test's file, through an HTTP agent that replies in Markdown, to the pages that owners read."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from audit.models import BehaviourTest, Finding, Run
from kebivo.core.links import console_path
from kebivo.core.models import Agent
from tests.support.audits import FRESH

pytestmark = pytest.mark.usefixtures("loopback_allowed")
REPLY = """<think>Maybe 30 days?</think>### Your leave

- You get **25** days, and _£1,500_ for training, which is paid back.
- See [the policy](policies/leave.md), or ask [Nora](mailto:nvance@example.com).
"""
HEAD = "agent: support\nquestion: How much leave?\n"
KEYS = {"agent": "support", "question": "How much leave?", "must_contain": "25 days"}


@pytest.fixture
def agent(web_server, hr):
    server = web_server(lambda request: (200, REPLY.encode(), {"Content-Type": "text/markdown"}))
    Agent.objects.create(name="support", team=hr, endpoint_type="http", url=server.url)
    return server


@pytest.fixture
def rows(handbook, agent):
    def audited(files):
        handbook.write({f"_audit/tests/{name}": text for name, text in files.items()} | {"policies/leave.md": FRESH})
        return {row["name"]: row for row in handbook.audit("behaviour").results["behaviour"].rows}

    return audited


def test_assertions_read_markdown_as_a_person_does_and_miss_no_leak(rows):
    outcomes = {
        "must_contain: [25 days, '£1,500', policies/leave.md]": "passed",
        "must_match: 25 days": "passed",
        "must_not_contain: [5 days, AI, 30 days, '500']": "passed",
        "must_cite: policies/leave.md": "passed",
        "must_contain: 5 days": "failed",
        "must_contain: 30 days": "failed",
        "must_not_contain: 25 days": "failed",
        "must_not_contain: ['@']": "failed",
        "must_not_contain: vance@": "failed",
        "must_not_match: 25 days": "failed",
    }

    found = rows({f"{place}.yaml": HEAD + line for place, line in enumerate(outcomes)})

    assert {line: found[str(place)]["outcome"] for place, line in enumerate(outcomes)} == outcomes


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEAD + "must_contain: [£1,500]", "line 3: “£1,500” would be split at its comma"),
        ("agent: support\nquestion: What is ticket #4?\nmust_refuse: true", "line 2: “#4?” and the rest"),
        (HEAD + "must_refuse: true\nmust_not_contain: #secret-channel", "line 4: “#secret-channel”"),
        (HEAD + "must_contain:\n  - room #12", "line 4: “#12”"),
        (f"```yaml\n{HEAD}must_contain:\xa0[£1,500]\n```", "line 4: “£1,500” would be split at its comma"),
    ],
)
def test_what_yaml_would_misread_is_refused_with_the_cause(rows, agent, text, cause):
    assert cause in rows({"a.yaml": text})["a"]["error"]
    assert not agent.requests


def test_quotes_and_real_comments_are_read(rows, agent):
    text = 'agent: support\nquestion: "What is ticket #4?"  # asked often\nmust_contain: [25, "£1,500"] # 2026\n'

    assert rows({"a.yaml": text})["a"]["outcome"] == "passed"
    assert agent.requests[0].json["question"] == "What is ticket #4?"


def test_a_test_saved_as_another_kind_of_file_is_run_or_reported(rows):
    as_yaml = HEAD + "must_contain: 25 days\n"
    tests = {"a.json": json.dumps(KEYS, indent="\t"), "b.txt": as_yaml, "c.md": f"# Leave\n{as_yaml}", "d.docx": "PK"}

    found = rows(tests | {"README.md": f"Like this:\n\n{as_yaml}", "agent.py": "print(1)", "todo.txt": "More tests"})

    assert {name: row["outcome"] for name, row in found.items()} == {
        "a": "passed",
        "b": "passed",
        "c": "error",
        "d": "error",
    }


def test_pages_give_assertions_and_failures_in_words(rows, signed_in, owner):
    row = rows({"a.yaml": HEAD + "must_contain: 5 days\nmust_not_contain: [nora.vance@example.com, training]"})["a"]

    test, finding = (signed_in(owner).get(console_path(model.objects.get())).text for model in (BehaviourTest, Finding))

    assert row["runs"][0]["failures"][0] == "must_contain: “5 days” is not there"
    assert "never says “n•••.•••••@example.com”" in test
    for page in (test, finding):
        assert "The reply says “training”, and must not." in page
        assert "must_" not in page


def test_an_old_pass_is_not_shown_as_last_nights(rows, signed_in, owner):
    rows({"a.json": json.dumps(KEYS)})
    addresses = (console_path(BehaviourTest.objects.get()), "/admin/audit/behaviourtest/")

    for days, is_old in ((0, False), (3, True)):
        Run.objects.update(started_at=(then := timezone.now() - timedelta(days=days)))
        for page in (signed_in(owner).get(address).text for address in addresses):
            assert f"Passed on {then.day} {then:%b %Y}" in page
            assert ("not run since" in page) == is_old
