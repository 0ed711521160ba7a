"""What noise or the backlog covers. One finding stands for a note's front matter or a test, whatever its faults."""

import re
from typing import Any

from audit.models import Finding
from kebivo.core.blanking import REMOVED

TOLD_APART_BY_MESSAGE = ("front_matter_invalid", "unreadable_note", "unreadable_activity", "behaviour_error")
_NUMBERS = re.compile(r"\d[\d,]*")


def faults_in(code: str, message: str, details: dict[str, Any]) -> set[str]:
    """Empty for the kinds whose identity already says what is wrong. A line or count that moves is no other fault."""
    if code == "behaviour_failed":
        failures = (failure for run in details.get("runs", ()) for failure in run["failures"])
        # A judge gives its reason in other words each time.
        return {"judge" if failure.startswith("judge") else failure for failure in failures}
    if code in TOLD_APART_BY_MESSAGE and message != REMOVED:
        return set(_NUMBERS.sub("", message).removeprefix("Front matter: ").rstrip(".").split("; "))
    return set()


def muted_faults(finding: Finding) -> set[str]:
    """All that it has shown while it was marked as noise."""
    return {*finding.muted_faults, *faults_in(finding.code, finding.message, finding.details)}


def is_still_noise(finding: Finding, message: str, details: dict[str, Any]) -> bool:
    """Where retention has dropped what was muted, the mark stands."""
    if not finding.is_noise:
        return False
    muted = muted_faults(finding)
    return not muted or faults_in(finding.code, message, details) <= muted


def is_still_accepted(finding: Finding, message: str, details: dict[str, Any]) -> bool:
    """The backlog holds a finding for as long as it is unfixed, and shows no other fault than it did."""
    if not finding.is_in_backlog or finding.status in (Finding.Status.FIXED, Finding.Status.CONFIRMED):
        return False
    accepted = faults_in(finding.code, finding.message, finding.details)
    return not accepted or faults_in(finding.code, message, details) <= accepted
