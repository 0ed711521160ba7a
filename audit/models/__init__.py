"""Runs, findings, tests, fixes, rules, and where each check takes up next time."""

from audit.models.activity import CheckState, Position, PostedEvent, WaitingReply
from audit.models.answer_rate import CountedQuestion, QuestionText, TopicsSeen, WeeklySum, WrongAnswer
from audit.models.behaviour import BehaviourTest, TestResult
from audit.models.briefs import Draft
from audit.models.conflicts import JudgedPair
from audit.models.edits import AskedToday, NoteEdit, Recheck
from audit.models.findings import Finding, FindingChange, is_listed, is_pressing
from audit.models.fixes import Asking, Fix, TriedWording
from audit.models.quality import CountedReply, NoteUse, ReplyRating
from audit.models.rules import Exemption, MessageRule
from audit.models.runs import AuditRequest, Clock, Run, knowledge_bases_of
from audit.models.spot_checks import SpotCheck, SpotSample
from audit.models.written_tests import WrittenTest

__all__ = [
    "AskedToday",
    "Asking",
    "AuditRequest",
    "BehaviourTest",
    "CheckState",
    "Clock",
    "CountedQuestion",
    "CountedReply",
    "Draft",
    "Exemption",
    "Finding",
    "FindingChange",
    "Fix",
    "JudgedPair",
    "MessageRule",
    "NoteEdit",
    "NoteUse",
    "Position",
    "PostedEvent",
    "QuestionText",
    "Recheck",
    "ReplyRating",
    "Run",
    "SpotCheck",
    "SpotSample",
    "TestResult",
    "TopicsSeen",
    "TriedWording",
    "WaitingReply",
    "WeeklySum",
    "WrittenTest",
    "WrongAnswer",
    "is_listed",
    "is_pressing",
    "knowledge_bases_of",
]
