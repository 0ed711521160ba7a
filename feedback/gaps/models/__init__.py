"""Reports, the gaps that gather them, and the rules that route them."""

from feedback.gaps.models.groups import (
    MERGED,
    MOST_ASKED,
    UNFINISHED,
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
    "MOST_ASKED",
    "UNFINISHED",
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
