"""What a wrong answer's page offers beside any finding's: two ways to disagree, and a behaviour test."""

from typing import Any

from audit import triage
from audit.findings.kinds import WRONG_ANSWER
from audit.models import BehaviourTest, Finding
from audit.models.written_tests import WRITTEN_PREFIX
from kebivo.console.actions import Decision
from kebivo.core.models import Agent, User
from kebivo.lib.text import one_line

LONGEST_VALUE = 30


def _is_undecided(item: Finding) -> bool:
    return item.code == WRONG_ANSWER and item.status == Finding.Status.OPEN and not item.is_noise


class AgentWasRight(Decision):
    name = "agent_right"
    label = "The agent was right"
    done = "Closed, and it won't be raised again. Please correct the note."
    is_encouraged = False
    is_offered = staticmethod(_is_undecided)

    def run(self) -> None:
        triage.side_with_agent(self.item, by=self.user, note=self.cleaned_data["note"])


class FalseAlarm(Decision):
    """“Mark as noise”, in the words that fit a wrong answer."""

    name = "false_alarm"
    label = "False alarm"
    done = "Marked as a false alarm. It won't be raised again."
    in_bulk = False
    is_encouraged = False
    is_offered = staticmethod(_is_undecided)

    def run(self) -> None:
        triage.mark_noise(self.item, by=self.user, note=self.cleaned_data["note"])


def agent_to_test(finding: Finding, user: User) -> Agent | None:
    """The one that gave this wrong answer, if the question can be put to it again."""
    if finding.code != WRONG_ANSWER or not finding.details.get("question") or user.is_read_only:
        return None
    return Agent.objects.exclude(endpoint_type="").filter(name=finding.places[0].get("agent")).first()


def nightly_test_of(finding: Finding, user: User) -> BehaviourTest | None:
    """One that puts this wrong answer's question to the same agent."""
    question = finding.details.get("question", "").split()
    tests = BehaviourTest.objects.visible_to(user).filter(
        knowledge_base=finding.knowledge_base_id,
        agent=finding.places[0].get("agent"),
        path__startswith=WRITTEN_PREFIX,
        is_present=True,
    )
    return next((test for test in tests.order_by("-pk") if question and test.question.split() == question), None)


def drafted_test(finding_id: str, user: User) -> dict[str, Any]:
    """The first values of a new test's form. The address names only the finding, so no question is in a log."""
    is_id = finding_id.isascii() and finding_id.isdecimal() and len(finding_id) < 19
    finding = Finding.objects.visible_to(user).filter(pk=int(finding_id)).first() if is_id else None
    if finding is None or not (agent := agent_to_test(finding, user)):
        return {}
    marked = [text for text, is_marked in finding.details["excerpt"] if is_marked]
    values = [text for text in marked if len(text) <= LONGEST_VALUE and any(map(str.isdigit, text))]
    return {
        "name": one_line(f"Agrees with {finding.places[0]['path']}", 100),
        "question": finding.details["question"],
        "agent": agent.pk,
        "knowledge_base": finding.knowledge_base_id,
        "team": finding.team_id,
        "must_contain": _right_phrases(finding),
        "must_not_contain": values,
        "rule": finding.places[0]["path"],
    }


def _right_phrases(finding: Finding) -> list[str]:
    """What the note's sentence says and the reply didn't. Without it, “I don't know” would pass."""
    from audit.fixes.edits.facts import phrase_for
    from audit.fixes.edits.lines import Line

    said = "".join(text for text, _ in finding.details["excerpt"])
    phrase = phrase_for(finding.details["question"], [Line("", finding.details["note"])], earlier=[said])
    return [phrase] if phrase else []
