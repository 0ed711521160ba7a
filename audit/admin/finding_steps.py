"""The next step on a finding's page."""

from django.urls import reverse

from audit.confirming import STALE
from audit.findings.kinds import KINDS, WRONG_ANSWER
from audit.models import BehaviourTest, Finding
from kebivo.console.steps import Step
from kebivo.core.links import console_path
from knowledge.models import Note


def step_for(finding: Finding, *, note: Note | None, test: BehaviourTest | None, can_be_tested: bool = False) -> Step:
    """`note` and `test` are those that it is about, if the person may open them."""
    kind = KINDS[finding.code]
    if finding.is_noise or finding.status == Finding.Status.AGENT_RIGHT:
        return Step(text="This was set aside. Bring it back if that was a mistake.", action="unmute", is_needed=False)
    if finding.status == Finding.Status.ACKNOWLEDGED and can_be_tested and not test:
        text = "Nobody has seen the agent answer it rightly yet. A test asks it every night, and tells you if it fails."
        link = f"{reverse('admin:audit_writtentest_add')}?finding={finding.pk}"
        return Step(text=text, link=link, label="Write a test")
    if finding.status == Finding.Status.ACKNOWLEDGED and test and test.outcome == "failed":
        text = "The agent still fails the test of this. Show its replies to whoever runs the agent."
        return Step(text=text, link=console_path(test), label="Open the test")
    if finding.status != Finding.Status.OPEN:
        return Step(text="This is closed.", is_needed=False)
    if finding.code == WRONG_ANSWER and test and test.outcome == "passed":
        text = "The agent passed its latest test of this. If its replies there are right, acknowledge this."
        return Step(text=text, action="acknowledge", also=("Open the test", console_path(test)))
    if finding.code == WRONG_ANSWER:
        text = "If the note is right, tell whoever runs the agent. Acknowledge this once it has been put right."
        return Step(text=text, action="acknowledge", more="The agent was right, or other actions")
    if kind.is_event:
        return Step(text=f"{kind.advice} Then acknowledge this.", action="acknowledge")
    if finding.code == STALE:
        text = "Read the note. If it is out of date, change or archive it. If nothing needs changing, say so here."
        return Step(text=text, action="confirm", also=("Read the note", console_path(note)) if note else None)
    if test:
        return Step(text=kind.advice, link=console_path(test), label="Open the test")
    text = f"{kind.advice} This closes by itself once an audit finds it mended."
    if note and note.edit_address:
        return Step(text=text, link=note.edit_address, label="Edit the note")
    return Step(text=text, link=console_path(note), label="Open the note") if note else Step(text=text)
