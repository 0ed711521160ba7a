"""Reports, the gaps that gather them, and the rules that route them."""

from feedback.gaps.models.counts import StoredGapCounts
from feedback.gaps.models.groups import MERGED, MOST_ASKED, UNFINISHED, EventType, GapGroup, GroupTag
from feedback.gaps.models.history import GroupChange
from feedback.gaps.models.listeners import Listener
from feedback.gaps.models.reports import Report
from feedback.gaps.models.reroutings import ReroutedGap, Rerouting
from feedback.gaps.models.routings import PutOffRouting, Routing
from feedback.gaps.models.rules import Rule
from feedback.gaps.models.wordings import Fingerprint, Likeness, MatchMethod
from feedback.gaps.models.work import AgentShare, Cause, Denial, GapWork, Work, work_of

__all__ = [
    "MERGED",
    "MOST_ASKED",
    "UNFINISHED",
    "AgentShare",
    "Cause",
    "Denial",
    "EventType",
    "Fingerprint",
    "GapGroup",
    "GapWork",
    "GroupChange",
    "GroupTag",
    "Likeness",
    "Listener",
    "MatchMethod",
    "PutOffRouting",
    "Report",
    "ReroutedGap",
    "Rerouting",
    "Routing",
    "Rule",
    "StoredGapCounts",
    "Work",
    "work_of",
]
