"""The form for an exception. It refuses one that would do nothing, or more than its owner meant."""

import time
from typing import Any

from django import forms
from unfold.widgets import UnfoldBooleanSwitchWidget

from audit.checks.exemptions import plain_value
from audit.checks.rules.preview import recent_turns
from audit.conversations.turns import UnreadableLog
from audit.findings.kinds import plain_label
from audit.models import MessageRule
from audit.models.rules import EXEMPTABLE
from kebivo.core.models import Agent, Team
from kebivo.lib.validation import nearest
from kebivo.nlp.phrases import find_phrase
from knowledge.models import KnowledgeBase

SECONDS_IN_THE_LOGS = 2
"""Django saves a form inside a transaction, so the search for an agent's name is kept short."""


class ExemptionForm(forms.ModelForm):  # type: ignore[type-arg]
    is_off_for_all = forms.BooleanField(
        label="Turn this check off for every agent",
        required=False,
        widget=UnfoldBooleanSwitchWidget,
        help_text="Only needed when you give neither a value nor an agent.",
    )
    is_name_right = forms.BooleanField(
        label="The agent's name is right",
        required=False,
        widget=UnfoldBooleanSwitchWidget,
        help_text="Only needed for an agent that Kebivo hasn't met lately.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if isinstance(rule := self.fields.get("code"), forms.ChoiceField):
            rule.choices = [("", "Choose a rule"), *((code, plain_label(code)) for code, _ in EXEMPTABLE)]
        if self.instance.pk:
            self.initial["is_off_for_all"] = not (self.instance.value or self.instance.agent)

    def clean_value(self) -> Any:
        if (value := self.cleaned_data["value"]) and len(plain_value(value)) < 2:
            raise forms.ValidationError("That would allow almost anything. Leave it empty to turn the rule off.")
        return value

    def clean(self) -> None:
        if self.errors:
            return
        data = self.cleaned_data
        code, value, agent, team, rule = (data[name] for name in ("code", "value", "agent", "team", "rule"))
        if not (value or agent or data["is_off_for_all"]):
            self.add_error("value", "Give a value to allow, or an agent. Or tick “Turn this check off” below.")
        elif code == "custom_rule":
            self._check_own_rule(rule, value, team)
        elif rule:
            self.add_error("rule", "This only goes with “Your own rule”. Choose that above, or leave this empty.")
        if agent and {"agent", "team"} & set(self.changed_data):
            self._check_agent(agent, team)

    def _check_own_rule(self, chosen: MessageRule | None, value: str, team: Team | None) -> None:
        rules = list(MessageRule.objects.filter(team=team) if team else MessageRule.objects.all())
        if chosen:
            if team and chosen.team_id not in (None, team.pk):
                self.add_error("rule", f"That rule doesn't apply to the agents of {team}.")
                return
            rules = [chosen]
        if not rules:
            self.add_error("code", "Your team has no rule of its own. Only an administrator can lift one for everyone.")
        elif value and not any(_could_be_flagged(value, rule) for rule in rules):
            self.add_error("value", "This would do nothing, as it has none of the rule's words in it.")
        elif not value and len(rules) > 1:
            self.add_error("rule", "Choose the rule to turn off.")
        elif not value:
            self.cleaned_data["rule"] = rules[0]  # or it would turn off rules that are written later

    def _check_agent(self, name: str, team: Team | None) -> None:
        teams_of_agents = dict(Agent.objects.values_list("name", "team_id"))
        known = {each for each, team_id in teams_of_agents.items() if team is None or team_id == team.pk}
        if name in known:
            return
        if teams_of_agents.get(name):
            self.add_error("agent", f"This would do nothing, as “{name}” isn't one of the agents of {team}.")
            return
        if self.cleaned_data["is_name_right"]:
            return
        for audit, turn in recent_turns(time.monotonic() + SECONDS_IN_THE_LOGS):
            if not isinstance(turn, UnreadableLog) and (team is None or audit.roster.team_of(turn.agent) == team.pk):
                if turn.agent == name:
                    return
                known.add(turn.agent)
        if not _is_set_up_for(name, team):
            self.add_error(
                "agent",
                f"This would do nothing: none of your agents is set up as “{name}”, and a quick look at the last seven "
                f"days' transcripts found none.{nearest(name, known)} If that is its name there, tick “The agent's "
                "name is right” below.",
            )


def _is_set_up_for(name: str, team: Team | None) -> bool:
    """An agent with no team of its own belongs to its knowledge base's, where it may also be named beside its logs."""
    knowledge_bases = KnowledgeBase.objects.filter(team=team) if team else KnowledgeBase.objects.all()
    if knowledge_bases and Agent.objects.filter(name=name).exists():
        return True
    return any(log.get("agent") == name for each in knowledge_bases for log in each.activity)


def _could_be_flagged(value: str, rule: MessageRule) -> bool:
    return rule.is_pattern or bool(rule.find(value) or find_phrase(rule.text, value))
