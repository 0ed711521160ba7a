from feedback.gaps.models.groups import (
    MERGED,
    EventType,
    Fingerprint,
    GapGroup,
    GroupChange,
    GroupTag,
    Likeness,
    Listener,
    MatchMethod,
)
from feedback.gaps.models.reports import Report
from feedback.gaps.models.rules import Rule

__all__ = [
    "MERGED",
    "EventType",
    "Fingerprint",
    "GapGroup",
    "GroupChange",
    "GroupTag",
    "Likeness",
    "Listener",
    "MatchMethod",
    "Report",
    "Rule",
]
