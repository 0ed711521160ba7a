"""Erases what the audit keeps of agents' replies, and keeps its counts."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from audit.checks.answers.sayings import Saying
from audit.checks.drift.ledger import Said
from audit.findings.kinds import WRONG_ANSWER
from audit.fixes.wordings import forget_erased_wordings
from audit.models import (
    Asking,
    BehaviourTest,
    CheckState,
    Draft,
    Finding,
    Fix,
    PostedEvent,
    Recheck,
    TestResult,
    TriedWording,
    WaitingReply,
    WrittenTest,
)
from audit.models.behaviour import WAITING
from audit.models.fixes import TEST_PREFIX
from audit.quality.counting import erase_names
from feedback.gaps.models import GapGroup
from kebivo.core.blanking import REMOVED, blank, blank_deliveries_about
from kebivo.core.models import Probe
from kebivo.lib.text import one_line
from kebivo.nlp.normalisation import normalise

BLANK_EVENT = {"body": None, "session": "", "user_reference": "", "is_waiting": False}
BLANK_FINDING = {"message": REMOVED, "details": {}, "muted_faults": [], "cause": ""}
NOT_OF_A_CONVERSATION = ("note", "earlier_text", "changed_on", "tier", "count", "agents")
"""Among a wrong answer's details."""


def forget_groups(group_ids: Collection[UUID]) -> None:
    """The copies of these groups' questions and answers."""
    # There may be more groups than a query can name, and few have a copy, so each set is narrowed in Python first.
    wanted = set(group_ids)
    Asking.objects.filter(group__in=wanted.intersection(Asking.objects.values_list("group", flat=True))).delete()
    Recheck.objects.filter(group__in=wanted.intersection(Recheck.objects.values_list("group", flat=True))).delete()
    forget_erased_wordings(wanted.intersection(TriedWording.objects.values_list("group", flat=True)))
    Draft.objects.filter(group__in=wanted.intersection(Draft.objects.values_list("group", flat=True))).delete()
    tested = wanted.intersection(Fix.objects.values_list("group", flat=True))
    emptied = GapGroup.objects.filter(pk__in=tested, question=REMOVED)
    Fix.objects.filter(group__in=emptied).update(is_nightly=False)
    stored = BehaviourTest.objects.filter(path__startswith=TEST_PREFIX).values_list("path", flat=True)
    paths = list({f"{TEST_PREFIX}{pk}" for pk in wanted}.intersection(stored))
    BehaviourTest.objects.filter(path__in=paths).update(name=REMOVED, question=REMOVED)
    _forget_replies(paths)


def _forget_replies(paths: Collection[str]) -> None:
    TestResult.objects.filter(test__path__in=paths).update(replies=[])
    Finding.objects.filter(details__test__in=paths).update(**BLANK_FINDING)


def conversations_of(user: str) -> set[str]:
    """Those in which that person spoke, as far as what was pushed or found says so."""
    sessions = set(PostedEvent.objects.filter(user_reference=user).values_list("session", flat=True))
    for details in _quoting().values_list("details", flat=True).iterator():
        sides = zip(details.get("users", ()), details.get("sessions", ()), strict=False)
        sessions.update(session for who, session in sides if who == user)
    for sayings in WaitingReply.objects.values_list("sayings", flat=True).iterator():
        sessions.update(saying.session for saying in map(Saying._make, sayings) if saying.user == user)
    return sessions - {""}


def _quoting() -> QuerySet[Finding]:
    return Finding.objects.filter(check_name__in=("rules", "drift"))


def _findings_of(sessions: Collection[str], user: str) -> list[Finding]:
    return [
        each
        for each in _quoting().only("code", "details").iterator()
        if set(each.details.get("sessions", ())).intersection(sessions)
        or (user and user in each.details.get("users", ()))
    ]


def _without_conversation(finding: Finding) -> dict[str, Any]:
    """A wrong answer may stand for others' replies too, so its owner must still know what it is about."""
    if finding.code != WRONG_ANSWER:
        return BLANK_FINDING
    kept = {key: value for key, value in finding.details.items() if key in NOT_OF_A_CONVERSATION}
    message = f"The reply has been erased. The note says “{one_line(kept['note'], 240)}”"
    return BLANK_FINDING | {"message": message, "details": kept}


def erase_drafted_tests(sessions: Collection[str], *, user: str = "", is_dry: bool = False) -> int:
    """Takes the question from each test that asks, word for word, that of one of their wrong answers.

    It must come before `erase_conversations`. No audit can ask a test without a question.
    """
    wrong = (each for each in _findings_of(sessions, user) if each.code == WRONG_ANSWER)
    questions = {tuple(each.details.get("question", "").split()) for each in wrong} - {()}
    tests = [each for each in WrittenTest.objects.all() if tuple(each.keys.get("question", "").split()) in questions]
    if not is_dry:  # also those of a test that has been deleted since
        Probe.objects.filter(question__in=[normalise(" ".join(words)) for words in questions]).delete()
    for test in () if is_dry else tests:
        del test.keys["question"]
        WrittenTest.objects.filter(pk=test.pk).update(keys=test.keys, changed_at=timezone.now())
        BehaviourTest.objects.filter(path=test.test_path).update(question=REMOVED, outcome=WAITING)
        _forget_replies([test.test_path])
    return len(tests)


def erase_conversations(sessions: Collection[str], *, user: str = "", is_dry: bool = False) -> int:
    """From what was pushed or waits, findings and the values kept for comparing. Counts all but those values."""
    named = Q(session__in=sessions) | Q(user_reference=user) if user else Q(session__in=sessions)
    own = PostedEvent.objects.filter(named)
    # Spans and ratings that haven't learnt their conversation yet.
    related = Q(trace__in=own.exclude(trace="").values("trace"))
    related |= Q(is_rating=True, message_id__in=own.exclude(message_id="").values("message_id"))
    events = list(PostedEvent.objects.filter(named | related, body__isnull=False).values_list("pk", flat=True))
    findings = _findings_of(sessions, user)
    if not is_dry:
        blank(PostedEvent.objects.filter(pk__in=events), **BLANK_EVENT)
        erase_names(sessions, user=user)
        for finding in findings:
            Finding.objects.filter(pk=finding.pk).update(**_without_conversation(finding))
        blank_deliveries_about(Finding, [finding.pk for finding in findings])  # a person's mail quotes their messages
        for ledger in CheckState.objects.filter(check_name="drift"):
            ledger.state = [row for row in ledger.state if Said(*row).session not in sessions]
            ledger.save()
    return len(events) + len(findings) + _erase_waiting(sessions, user, is_dry=is_dry)


def _erase_waiting(sessions: Collection[str], user: str, *, is_dry: bool) -> int:
    """A row stays where others asked the very same, and got the very same reply."""
    erased, changed = set[Saying](), {}
    for pk, stored in WaitingReply.objects.values_list("pk", "sayings").iterator():
        sayings = list(map(Saying._make, stored))
        if theirs := {each for each in sayings if each.session in sessions or (user and each.user == user)}:
            erased |= theirs
            changed[pk] = [each for each in sayings if each not in theirs]
    for pk, others in () if is_dry else changed.items():
        row = WaitingReply.objects.filter(pk=pk)
        if others:
            row.update(sayings=others, count=len(others))
        else:
            row.delete()
    return len(erased)
