"""Tries an owner's rule on recent replies, and stores nothing."""

import time
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from django.utils import timezone

from audit.checks.grading import excerpt
from audit.context import Audit
from audit.conversations.activity import Activity
from audit.conversations.turns import REPLY
from audit.models import MessageRule
from kebivo.lib.text import iso
from kebivo.nlp.detectors.reply import Reply, is_tool_output
from knowledge.models import KnowledgeBase

LOOK_BACK = timedelta(days=7)
SECONDS = 20
EXAMPLES = 30


@dataclass
class Trial:
    read: int = 0
    flagged: int = 0
    examples: list[dict[str, Any]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    is_cut_short: bool = False


def try_rule(rule: MessageRule, *, may_see_posted: bool) -> Trial:
    trial, deadline = Trial(), time.monotonic() + SECONDS
    for knowledge_base in KnowledgeBase.objects.all():
        audit = Audit(knowledge_base=knowledge_base, now=timezone.now(), is_dry=True)
        activity = Activity(audit, "rules", look_back=LOOK_BACK, deadline=deadline)
        for event in activity.events():
            if (
                event.type != REPLY
                or rule.team_id not in (None, audit.team_of(event.agent))
                or is_tool_output(event.text)
            ):
                continue
            trial.read += 1
            if spans := rule.find(Reply(event.text).text):
                trial.flagged += 1
                if len(trial.examples) < EXAMPLES and (may_see_posted or not event.is_posted):
                    said_at = iso(datetime.fromtimestamp(event.time, UTC))
                    trial.examples.append(
                        {"agent": event.agent, "said_at": said_at, "excerpt": excerpt(event.text, spans)}
                    )
        if activity.problems:
            trial.problems.append(f"Some transcripts of {knowledge_base} could not be read.")
    trial.is_cut_short = time.monotonic() > deadline
    return trial
