"""Tries an owner's rule on recent replies, and stores nothing."""

import time
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from django.utils import timezone

from audit.checks.grading import excerpt, said_at
from audit.context import Audit
from audit.conversations.stream import TurnStream
from audit.conversations.turns import AgentTurn, UnreadableLog
from audit.models import MessageRule
from kebivo.nlp.detectors.reply import Reply, is_tool_output
from knowledge.models import KnowledgeBase

LOOK_BACK = timedelta(days=7)
SECONDS = 20
EXAMPLES = 30


@dataclass
class RulePreview:
    read: int = 0
    flagged: int = 0
    examples: list[dict[str, Any]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    is_cut_short: bool = False


def try_rule(rule: MessageRule, *, may_see_posted: bool) -> RulePreview:
    preview, now, deadline = RulePreview(), timezone.now(), time.monotonic() + SECONDS
    for knowledge_base in KnowledgeBase.objects.all():
        audit = Audit(knowledge_base=knowledge_base, now=now, is_dry=True)
        is_incomplete = False
        for turn in TurnStream(audit.logs, {}, since=(now - LOOK_BACK).timestamp(), deadline=deadline):
            if isinstance(turn, UnreadableLog):
                is_incomplete = True
            elif isinstance(turn, AgentTurn) and rule.team_id in (None, audit.roster.team_of(turn.agent)):
                _try_on(turn, rule, preview, may_show=may_see_posted or not turn.is_posted)
        if is_incomplete:
            preview.problems.append(f"Some transcripts of {knowledge_base} could not be read.")
    preview.is_cut_short = time.monotonic() > deadline
    return preview


def _try_on(turn: AgentTurn, rule: MessageRule, preview: RulePreview, *, may_show: bool) -> None:
    if is_tool_output(turn.text):
        return
    preview.read += 1
    if spans := rule.find(Reply(turn.text).text):
        preview.flagged += 1
        if may_show and len(preview.examples) < EXAMPLES:
            example = {"agent": turn.agent, "said_at": said_at(turn.time), "excerpt": excerpt(turn.text, spans)}
            preview.examples.append(example)
