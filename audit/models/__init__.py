from audit.models.activity import CheckState, Position, PostedEvent
from audit.models.behaviour import BehaviourTest, TestResult
from audit.models.findings import Clock, Finding, FindingChange, Run, is_pressing
from audit.models.rules import Exemption, MessageRule

__all__ = [
    "BehaviourTest",
    "CheckState",
    "Clock",
    "Exemption",
    "Finding",
    "FindingChange",
    "MessageRule",
    "Position",
    "PostedEvent",
    "Run",
    "TestResult",
    "is_pressing",
]
