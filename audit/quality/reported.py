"""Ties an agent's own gap reports to the questions of their conversations, whichever came first."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from audit.models import CountedQuestion
from audit.quality.sums import recounting
from audit.quality.tally import digest
from feedback.gaps.found import IN_ONE_CONVERSATION, REWORDED
from feedback.gaps.models import EventType, Report
from kebivo.core.models import Project
from kebivo.nlp.keywords import subject_of

BITS = 63


def words_of(session: str, text: str) -> int:
    """Too little to tell the words by, and enough to tell a conversation's questions apart."""
    bits = {(digest(session, word) or 0) % BITS for word in subject_of(text)} if session else set()
    return sum(1 << bit for bit in bits)


def follow_reports(sessions: Collection[str]) -> None:
    """All of a conversation's are worked out afresh, since a report may come before its question does."""
    if not (sessions := set(sessions) - {""}):
        return
    with recounting() as recount:
        rows = list(CountedQuestion.objects.filter(session__in=sessions))
        by_session = defaultdict(list)
        for row in rows:
            by_session[row.session].append(row)
        reported = {_meant_by(report, by_session[report.conversation_id]) for report in _reports_beside(rows)}
        for row in recount.edit(row for row in rows if row.is_reported != (row in reported)):
            row.is_reported = row in reported


def _reports_beside(rows: Sequence[CountedQuestion]) -> list[Report]:
    if not rows:
        return []
    times = [row.asked_at for row in rows]
    reports = Report.objects.filter(
        project__in=Project.objects.all(),  # which lets it use the index by project and time
        created_at__range=(min(times) - IN_ONE_CONVERSATION, max(times) + IN_ONE_CONVERSATION),
        conversation_id__in={row.session for row in rows},
        event_type=EventType.GAP,
    )
    own = reports.exclude(source=Report.Source.FOUND).exclude(state__in=(Report.State.TEST, Report.State.PENDING))
    return list(own.only("project", "conversation_id", "question", "created_at"))


def _meant_by(report: Report, rows: Sequence[CountedQuestion]) -> CountedQuestion | None:
    """The one whose words it shares, or else the last that was asked before it."""
    words = words_of(report.conversation_id, report.question)

    def fit(row: CountedQuestion) -> tuple[float, bool, float]:
        shared = (words & row.words).bit_count()
        is_reworded = shared and shared >= REWORDED * min(words.bit_count(), row.words.bit_count())
        later = (report.created_at - row.asked_at).total_seconds()
        return shared / (words | row.words).bit_count() if is_reworded else 0, later >= 0, -abs(later)

    near = (row for row in rows if abs(report.created_at - row.asked_at) <= IN_ONE_CONVERSATION)
    return max((row for row in near if row.project_id in (None, report.project_id)), key=fit, default=None)
