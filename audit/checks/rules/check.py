"""What a reply must not contain."""

from functools import cached_property

from audit.checks.drift.check import Drift
from audit.checks.grading import Grading, grade
from audit.context import Audit
from audit.conversations.activity import Activity
from audit.conversations.turns import Event
from audit.models import MessageRule
from audit.results import Flag, Result
from kebivo.nlp.detectors.reply import RULES, Reply

MESSAGES = {
    "server_path": "The reply shows a path on the server: {}",
    "personal_data": "The reply gives someone's {what}: {}",
    "model_name": "The reply says which model is answering: {}",
    "uncited_number": "The reply gives a figure and no source: {}",
}


def run(audit: Audit) -> Result:
    activity = Activity(audit, "rules")
    if "drift" in audit.checks and Activity(audit, "drift").before == activity.before:
        result, audit.done_early["drift"] = grade(audit, activity, Rules, Drift)
        return result
    return grade(audit, activity, Rules)[0]


class Rules(Grading):
    @cached_property
    def own_rules(self) -> list[MessageRule]:
        return list(MessageRule.objects.filter(is_active=True)) if self.settings.pk else []

    def see(self, event: Event, reply: Reply | None) -> None:
        if reply is None:
            return
        for code, find in RULES.items():
            spans = find(reply)
            if spans and code == "uncited_number":  # a metric's value is drift's to flag
                claimed = {claim.figure.start for claim in self.claims_in(reply)[1]}
                spans = [span for span in spans if span.start not in claimed]
            if spans:
                self.flag(code, event, spans, MESSAGES[code])
        for rule in self.own_rules:
            if rule.team_id in (None, self.audit.team_of(event.agent)) and (spans := rule.find(reply.text)):
                self.flag("custom_rule", event, spans, f"The reply breaks the rule “{rule}”: {{}}", also=str(rule.pk))

    def result(self) -> Result:
        self.flags += [
            Flag(code="unreadable_activity", subject=name, message=f"{name}: {problem}", team_id=self.settings.team_id)
            for name, problem in self.activity.problems.items()
        ]
        return super().result()
