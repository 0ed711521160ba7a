"""Reports that Kebivo made from conversations. A miss that the agent also reported counts once, whichever came first.

The risk is to take two questions for one, which would bury one of them. So two reports are paired only if their words
agree, and each at most once.
"""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q, QuerySet

from feedback.gaps.locking import lock_project
from feedback.gaps.models import Report
from kebivo.core.blanking import REMOVED
from kebivo.core.bulk import update_rows
from kebivo.core.models import Project
from kebivo.nlp.keywords import subject_of
from kebivo.nlp.normalisation import normalise

IN_ONE_CONVERSATION = timedelta(days=1)
WITHOUT_A_CONVERSATION = timedelta(minutes=5)
REWORDED = 0.5
"""The share of the shorter question's words that the other has. An agent rewords what it reports."""
ALIKE = 0.8
OF_A_CORRECTION = " correction"
"""A dispute's correction has the `miss_key` of its gap's report, and then this."""


class Found(NamedTuple):
    report: Report
    correction: Report | None
    earlier_keys: Sequence[str]
    may_open: bool
    """Otherwise it only brings its turns to a report that is there."""


@transaction.atomic
def file_found(project: Project, found: Sequence[Found]) -> None:
    lock_project(project.pk)
    keys = [key for each in found for key in (each.report.miss_key, *each.earlier_keys)]
    stored = {report.miss_key: report for report in project.reports.exclude(miss_key="").filter(miss_key__in=keys)}
    for each in found:
        for key in each.earlier_keys:
            if key in stored:
                stored.setdefault(each.report.miss_key, stored.pop(key))
    unknown = [each.report for each in found if each.report.miss_key not in stored]
    unpaired = [report for report in _near(project, unknown).exclude(source=Report.Source.FOUND) if not report.turns]
    stored |= {ours.miss_key: theirs for ours, theirs in _pairs(unknown, unpaired)}

    new, changed = list[Report](), list[Report]()
    for report, correction, _, may_open in found:
        if known := stored.get(report.miss_key):
            if _takes_turns(known, report):
                changed.append(known)
        elif may_open:
            new += filter(None, (report, correction))
    update_rows(changed, ["miss_key", "turns", "conversation_id"])
    Report.objects.bulk_create(new, ignore_conflicts=True)


def _takes_turns(known: Report, found: Report) -> bool:
    """What was erased stays erased, and a later reading that sees less takes nothing away."""
    if known.question == REMOVED or (known.miss_key == found.miss_key and len(found.turns) <= len(known.turns)):
        return False
    known.miss_key, known.turns = found.miss_key, found.turns
    known.conversation_id = known.conversation_id or found.conversation_id
    return True


def mark_repeats(project: Project, reports: Sequence[Report]) -> None:
    """Of an agent's reports, those that came after Kebivo had found the same miss. The caller holds the lock."""
    theirs = [each for each in reports if each.origin == Report.Origin.REPORTED and each.state == Report.State.PENDING]
    ours = list(_near(project, theirs).filter(source=Report.Source.FOUND, is_also_reported=False).defer("turns"))
    if not ours:
        return
    has_turns = set(project.reports.filter(pk__in=[r.pk for r in theirs]).exclude(miss_key="").values_list("pk"))
    pairs = _pairs(ours, [report for report in theirs if (report.pk,) not in has_turns])
    for _, report in pairs:
        report.state = Report.State.REPEAT
    project.reports.filter(pk__in=[found.pk for found, _ in pairs]).update(is_also_reported=True)


def _near(project: Project, reports: Sequence[Report]) -> QuerySet[Report]:
    """All that might be paired with one of these."""
    if not reports:
        return Report.objects.none()
    first, last = min(each.created_at for each in reports), max(each.created_at for each in reports)
    conversations = {report.conversation_id for report in reports}
    close_by = Q(created_at__range=(first - WITHOUT_A_CONVERSATION, last + WITHOUT_A_CONVERSATION))
    if "" not in conversations:
        close_by &= Q(conversation_id="")
    return project.reports.filter(
        Q(conversation_id__in=conversations - {""}) | close_by,
        created_at__range=(first - IN_ONE_CONVERSATION, last + IN_ONE_CONVERSATION),
        state__in=(Report.State.PENDING, Report.State.GROUPED),
    ).exclude(question=REMOVED)


def _pairs(found: Iterable[Report], others: Sequence[Report]) -> list[tuple[Report, Report]]:
    """The likeliest first."""
    scored = []
    for ours in found:
        for theirs in others:
            if likeness := _likeness(ours, theirs):
                scored.append((-likeness, abs(ours.created_at - theirs.created_at), ours, theirs))
    pairs, taken = [], set()
    for *_, ours, theirs in sorted(scored, key=lambda each: each[:2]):
        if ours.pk not in taken and theirs.pk not in taken:
            pairs.append((ours, theirs))
            taken |= {ours.pk, theirs.pk}
    return pairs


def _likeness(found: Report, other: Report) -> float:
    """0 unless the two may stand for one miss."""
    apart = abs(found.created_at - other.created_at)
    if found.conversation_id and other.conversation_id:
        if found.conversation_id != other.conversation_id or apart > IN_ONE_CONVERSATION:
            return 0
        least = REWORDED
    elif apart > WITHOUT_A_CONVERSATION or other.miss_key or _differ(found.agent_id, other.agent_id):
        return 0
    else:
        least = ALIKE
    if _differ(found.user_reference, other.user_reference):
        return 0
    if normalise(found.question) == normalise(other.question):
        return 2
    ours, theirs = subject_of(found.question), subject_of(other.question)
    shared = len(ours & theirs)
    if not shared or shared / min(len(ours), len(theirs)) < least:
        return 0
    return shared / len(ours | theirs)


def _differ(one: str, other: str) -> bool:
    return bool(one and other and one != other)
