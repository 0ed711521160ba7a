"""A question counts as wrong while a `wrong_answer` finding about its reply stands."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from django.db.models import Exists, OuterRef, Q

from audit.checks.answers.sayings import Saying
from audit.findings.kinds import WRONG_ANSWER
from audit.findings.matching import identity
from audit.models import CountedQuestion, CountedReply, Finding, WrongAnswer
from audit.quality.sums import lock_counts, recounting
from audit.quality.tally import digest
from audit.results import Flag
from knowledge.models import KnowledgeBase

BATCH = 1_000


def count_wrong_replies(bases: Sequence[KnowledgeBase], replies: Mapping[str, Collection[Saying]]) -> None:
    """`replies` are by their mistake's subject. The audited knowledge base comes first, and then its siblings."""
    lock_counts()
    for subject, sayings in replies.items():
        key = identity(Flag(code=WRONG_ANSWER, subject=subject, message=""))
        findings = {each.knowledge_base_id: each for each in Finding.objects.filter(knowledge_base__in=bases, key=key)}
        if finding := next((findings[base.pk] for base in bases if base.pk in findings), None):
            said = list(sayings)
            for start in range(0, len(said), BATCH):
                ids = _questions_of(bases[0], said[start : start + BATCH])
                links = [WrongAnswer(question_id=pk, finding=finding) for pk in ids]
                WrongAnswer.objects.bulk_create(links, ignore_conflicts=True)
            follow_finding(finding.pk)


def _questions_of(base: KnowledgeBase, sayings: Sequence[Saying]) -> set[int]:
    named = defaultdict(list)
    replies = CountedReply.objects.filter(message__in={digest(each.event_id) for each in sayings})
    sessions = {digest(each.session) for each in sayings}
    if None not in sessions:  # short ids start again in every conversation
        replies = replies.filter(conversation__in=sessions)
    for row in replies:
        if row.knowledge_base_id == base.pk:
            named[row.conversation, row.message].append(row)
    found = set()
    for saying in sayings:
        if rows := named[digest(saying.session), digest(saying.event_id)]:
            found.add(min(rows, key=lambda row: abs(row.said_at.timestamp() - saying.time)).asked_id)
    return {pk for pk in found if pk}


def follow_finding(finding_id: int) -> None:
    """It stands unless it is a false alarm or the agent was right. To acknowledge it makes no past reply right."""
    own = WrongAnswer.objects.filter(finding=finding_id)
    standing = WrongAnswer.objects.filter(question=OuterRef("pk"), finding__is_noise=False)
    stands = Q(Exists(standing.exclude(finding__status=Finding.Status.AGENT_RIGHT)))
    rows = CountedQuestion.objects.filter(pk__in=own.values("question"))
    outdated = rows.filter(Q(stands, is_wrong=False) | Q(~stands, is_wrong=True))
    while True:
        with recounting() as recount:
            batch = recount.edit(outdated[:BATCH])
            for row in batch:
                row.is_wrong = not row.is_wrong
        if len(batch) < BATCH:
            return
