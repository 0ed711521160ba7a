"""A behaviour test's latest result, as its own page and a wrong answer's show it."""

from django.template.defaultfilters import date
from django.utils.timezone import localtime

from audit.checks.behaviour.rotation import in_words
from audit.models import BehaviourTest
from audit.models.behaviour import WAITING
from kebivo.console.badges import badge

OUTCOMES = {
    "passed": ("Passed", "green"),
    "failed": ("Failed", "red"),
    "error": ("Could not run", "amber"),
    "unproved": ("Unproved", "amber"),
}


def state_of(test: BehaviourTest) -> str:
    if test.outcome == WAITING:
        return badge("Changed, not run since" if test.checked_at else "Not run yet", "amber")
    words, colour = OUTCOMES[test.outcome]
    if test.checked_at:
        words += f" on {date(localtime(test.checked_at), 'j M Y')}"
    if test.outcome != "error" and (wordings := in_words(test.wordings)):
        words += f": {wordings}"
    if test.is_fresh:
        return badge(words, colour)
    return badge(f"{words}, not run since", "amber" if test.outcome == "passed" else colour)
