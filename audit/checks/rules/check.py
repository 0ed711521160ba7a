"""Grades each reply by the built-in rules and by owners' own."""

from collections.abc import Sequence
from typing import NamedTuple

from audit.checks.grading import Grading, GradingInputs
from audit.conversations.turns import AgentTurn
from audit.results import Flag, Result
from kebivo.nlp.detectors.reply import RULES, Reply
from kebivo.nlp.patterns import find_any

MESSAGES = {
    "server_path": "The reply shows a path on the server: {}",
    "personal_data": "The reply gives someone's {what}: {}",
    "model_name": "The reply says which model is answering: {}",
    "uncited_number": "The reply gives a figure and no source: {}",
}


class OwnRule(NamedTuple):
    id: int
    name: str
    team_id: int | None
    """None for a rule that applies to every agent."""
    text: str
    is_pattern: bool


class Rules(Grading):
    def __init__(self, inputs: GradingInputs, own_rules: Sequence[OwnRule]) -> None:
        super().__init__(inputs)
        self.own_rules = own_rules

    def grade(self, turn: AgentTurn, reply: Reply) -> None:
        for code, find in RULES.items():
            spans = find(reply)
            if spans and code == "uncited_number":  # a metric's value is drift's to flag
                _, claims = self.claims_in(reply)
                claimed = {claim.figure.start for claim in claims}
                spans = [span for span in spans if span.start not in claimed]
            if spans:
                self.flag(code, turn, spans, MESSAGES[code])
        for rule in self.own_rules:
            if rule.team_id in (None, self.roster.team_of(turn.agent)):
                self._grade_by(rule, turn, reply)

    def _grade_by(self, rule: OwnRule, turn: AgentTurn, reply: Reply) -> None:
        spans = find_any(rule.text, reply.whole, are_patterns=rule.is_pattern)
        exemptions = [
            each for each in self.exemptions("custom_rule", turn.agent) if each.may_lift(rule.id, rule.team_id)
        ]
        message = f"The reply breaks the rule “{rule.name}”: {{}}"
        self.flag("custom_rule", turn, spans, message, also=str(rule.id), exemptions=exemptions)

    def result(self) -> Result:
        team_id = self.roster.default_team_id
        self.flags += [
            Flag(code="unreadable_activity", subject=name, message=f"{name}: {cause}", team_id=team_id)
            for name, cause in self.unreadable
        ]
        return super().result()
