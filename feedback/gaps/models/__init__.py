from feedback.gaps.models.groups import EventType, Fingerprint, GapGroup, GroupChange, GroupTag, Listener, MatchMethod
from feedback.gaps.models.reports import Report
from feedback.gaps.models.rules import Rule

__all__ = [
    "EventType",
    "Fingerprint",
    "GapGroup",
    "GroupChange",
    "GroupTag",
    "Listener",
    "MatchMethod",
    "Report",
    "Rule",
]
