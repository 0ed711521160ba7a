from typing import TYPE_CHECKING

from django.db import models

from audit.findings.kinds import KINDS
from kebivo.core.models.people import Team, TeamOwned

if TYPE_CHECKING:
    from kebivo.nlp.spans import Span

WHOSE = "It applies to this team's agents. An administrator may leave it empty, for all agents."
EXEMPTABLE = [
    (code, kind.label)
    for code, kind in KINDS.items()
    if kind.check in ("rules", "drift") and code != "unreadable_activity"
]


class MessageRuleQuerySet(TeamOwned["MessageRule"]):
    pass


class MessageRule(models.Model):
    """Something that an owner's agents must never say."""

    name = models.CharField(max_length=100)
    team = models.ForeignKey(Team, models.CASCADE, null=True, blank=True, related_name="+", help_text=WHOSE)
    text = models.TextField(
        "words", max_length=1000, help_text="A word or phrase on each line. Letter case doesn't matter."
    )
    is_pattern = models.BooleanField("these are regular expressions", default=False)
    is_active = models.BooleanField("turned on", default=False, help_text="Try it on the last seven days first.")

    objects = MessageRuleQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    def find(self, reply: str) -> list["Span"]:
        from kebivo.nlp.patterns import find_any

        return find_any(self.text, reply, are_patterns=self.is_pattern)


class ExemptionQuerySet(TeamOwned["Exemption"]):
    pass


class Exemption(models.Model):
    """A value that a rule allows or, with no value, a rule that is off."""

    code = models.CharField("rule", max_length=40, choices=EXEMPTABLE)
    rule = models.ForeignKey(
        MessageRule,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        verbose_name="which of your own rules",
        help_text="Only for “Your own rule”.",
    )
    value = models.CharField(
        "allowed value",
        max_length=200,
        blank=True,
        help_text="Such as a phone number or @example.com. Leave it empty to turn the rule off.",
    )
    agent = models.CharField("only for the agent", max_length=128, blank=True)
    team = models.ForeignKey(Team, models.CASCADE, null=True, blank=True, related_name="+", help_text=WHOSE)

    objects = ExemptionQuerySet.as_manager()

    class Meta:
        verbose_name = "exception"

    def __str__(self) -> str:
        return f"{self.rule or self.get_code_display()}: {f'{self.value} is allowed' if self.value else 'off'}"
