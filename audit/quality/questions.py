"""Gives each question one row, however often and in whichever pieces it is read, and follows its ratings."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime, timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from audit.conversations.unanswered.questions import Asked
from audit.models import CountedQuestion, CountedReply, QuestionText, ReplyRating
from audit.quality.outcomes import Ending
from audit.quality.owners import Owners
from audit.quality.reader import Reader
from audit.quality.reported import follow_reports, words_of
from audit.quality.spot_checks.copying import copy_turns
from audit.quality.sums import Recount, recounting
from audit.quality.tally import SeenRating, as_number, digest
from kebivo.api.fields import storable
from kebivo.core.bulk import update_rows

RATED_WITHIN = timedelta(days=1)
"""For a rating that quotes its question and has no id that leads to it."""


def _wording(asked: Asked) -> int | None:
    return digest(asked.text.strip().casefold())


class _Rows:
    """The stored rows that a batch may be about, and those that it adds."""

    def __init__(self, reader: Reader, recount: Recount, batch: Sequence[Asked], now: datetime) -> None:
        self.reader, self.recount, self.now, self.owners = reader, recount, now, Owners()
        self.keys = {as_number(each.key) for each in batch}
        self.by_key = {row.key: row for row in recount.edit(reader.questions(key__in=self.keys))}
        self.texts: list[QuestionText] = []

    def add(self, asked: Asked) -> CountedQuestion:
        project, base = self.reader.project_of(asked.agent), self.reader.knowledge_base
        row = CountedQuestion(
            key=as_number(asked.key),
            asked_at=min(datetime.fromtimestamp(asked.time, UTC), self.now),
            project=project,
            agent=storable(asked.agent[:256]),
            ending=Ending.REPLIED,
            upload=self.reader.upload,
            knowledge_base=base,
            session=storable(asked.session[:256]),
            event_id=storable(asked.event_id[:256]),
            log=storable(asked.log),
            asker=digest(asked.user),
            wording=_wording(asked),
            words=words_of(asked.session, asked.text),
        )
        row.team_id = self.owners.of_question(row)
        self.recount.add(row)
        self.by_key[row.key] = row
        self.texts.append(QuestionText(question=row, text=storable(asked.subject), due_at=timezone.now()))
        return row


class _Conversations:
    """Finds a question whose key has changed: as history in a later piece, or when a trace learnt its conversation."""

    def __init__(self, rows: _Rows, batch: Sequence[Asked], replies: dict[int, CountedReply]) -> None:
        self.rows, self.replies = rows, replies
        unknown = [each for each in batch if as_number(each.key) not in rows.by_key]
        sessions = {storable(each.session) for each in unknown if each.may_dispute or not each.is_new} - {""}
        answered = {reply.asked_id for each in unknown for reply in _replies_to(each, replies)} - {None}
        stored = rows.recount.edit(rows.reader.questions(Q(session__in=sessions) | Q(pk__in=answered)))
        self.by_pk = {row.pk: row for row in stored}
        self.by_session = defaultdict(list)
        for row in sorted(stored, key=lambda row: (row.asked_at, row.pk)):
            self.by_session[row.session].append(row)

    def row_of(self, asked: Asked) -> CountedQuestion | None:
        if row := self.rows.by_key.get(as_number(asked.key)):
            return row
        for reply in _replies_to(asked, self.replies)[:1]:
            row = self.by_pk.get(reply.asked_id or 0)
            if row and row.wording == _wording(asked) and row.key not in self.rows.keys:
                row.session, row.words = storable(asked.session[:256]), words_of(asked.session, asked.text)
                return row
        if asked.is_new:
            return None
        return next((row for row in reversed(self.before(asked)) if row.wording == _wording(asked)), None)

    def before(self, asked: Asked) -> list[CountedQuestion]:
        own = self.by_session[storable(asked.session)] if asked.session else []
        return [row for row in own if row.asked_at.timestamp() <= asked.time + 0.001]  # a row's time is rounded


def _replies_to(asked: Asked, replies: dict[int, CountedReply]) -> list[CountedReply]:
    return [replies[key] for key in map(as_number, asked.reply_keys) if key in replies]


@transaction.atomic
def store_questions(reader: Reader, batch: Sequence[Asked], now: datetime) -> None:
    """Their replies are stored already."""
    with recounting() as recount:
        keys = {as_number(key) for each in batch for key in each.reply_keys}
        replies = {row.key: row for row in reader.replies(key__in=keys)}
        rows = _Rows(reader, recount, batch, now)
        conversations = _Conversations(rows, batch, replies)
        counted = [(asked, row) for asked in batch if (row := _store(asked, rows, conversations))]
    QuestionText.objects.bulk_create(rows.texts)
    copy_turns(counted, new={text.question_id for text in rows.texts})
    _tie_replies((reply, row) for asked, row in counted for reply in _replies_to(asked, replies))
    follow_reports({row.session for _, row in counted})


def _store(asked: Asked, rows: _Rows, conversations: _Conversations) -> CountedQuestion | None:
    """Returns the question that its replies belong to."""
    row = conversations.row_of(asked)
    if asked.ending is None:
        if row and row.pk:
            rows.recount.remove(row)
        return None
    if row is None and not asked.is_new:
        return None
    if row is None and asked.may_dispute and (earlier := conversations.before(asked)):
        if earlier[-1].ending != Ending.MISSED:
            earlier[-1].ending = Ending.DISPUTED
        return earlier[-1]
    row = row or rows.add(asked)
    row.ending = asked.ending
    # An audit can only guess at the project, and the token or the upload knows it.
    if (project := rows.reader.project) and row.project_id != project.pk:
        row.project, row.topic = project, None
        row.team_id = rows.owners.of_question(row)
    return row


def _tie_replies(pairs: Iterable[tuple[CountedReply, CountedQuestion]]) -> None:
    moved, touched = {}, set()
    pairs = list(pairs)
    left = set(CountedQuestion.objects.filter(pk__in={row.pk for _, row in pairs}).values_list("pk", flat=True))
    for reply, row in pairs:
        if reply.asked_id != row.pk and row.pk in left:
            touched |= {reply.asked_id or row.pk, row.pk}
            reply.asked_id, moved[reply.pk] = row.pk, reply
    update_rows(list(moved.values()), ["asked"])
    if ReplyRating.objects.filter(reply__in=list(moved)).exists():
        follow_ratings(touched)


def follow_ratings(question_ids: Collection[int]) -> None:
    """A question is rated down while anyone's latest thumb on one of its replies is."""
    if not question_ids:
        return
    with recounting() as recount:
        thumbs = ReplyRating.objects.filter(reply__asked__in=question_ids, is_down=True)
        down = set(thumbs.values_list("reply__asked", flat=True))
        for row in recount.edit(CountedQuestion.objects.filter(pk__in=question_ids)):
            row.is_rated_down = row.pk in down


def replies_by_wording(reader: Reader, ratings: Sequence[SeenRating]) -> dict[SeenRating, CountedReply]:
    """For ratings that no id leads from: the latest reply to the question that each quotes."""
    quoting = {rating: rating.alone for rating in ratings if rating.alone}
    if not quoting:
        return {}
    times = [datetime.fromtimestamp(rating.time, UTC) for rating in quoting]
    wordings, span = set(map(_wording, quoting.values())), (min(times) - RATED_WITHIN, max(times))
    by_wording = defaultdict(list)
    for row in reader.questions(wording__in=wordings, asked_at__range=span, is_rating_only=False):
        by_wording[row.wording].append(row)
    rated = {}
    for rating, asked in quoting.items():
        if rows := [row for row in by_wording[_wording(asked)] if _may_rate(asked, row)]:
            rated[rating] = max(rows, key=lambda row: row.asked_at).pk
    replies = {row.asked_id: row for row in reader.replies(asked__in=set(rated.values()))}
    return {rating: replies[pk] for rating, pk in rated.items() if pk in replies}


def _may_rate(rating: Asked, row: CountedQuestion) -> bool:
    is_elsewhere = rating.session and row.session
    is_anothers = rating.user and row.asker and digest(rating.user) != row.asker
    is_in_time = 0 <= rating.time - row.asked_at.timestamp() <= RATED_WITHIN.total_seconds()
    return is_in_time and not (is_elsewhere or is_anothers)


def store_rated_alone(
    reader: Reader, ratings: Sequence[SeenRating], now: datetime, *, placed: Collection[SeenRating]
) -> None:
    """A rating stands for the question that it quotes, until it is `placed` with that question's own row."""
    quoted = {rating.alone.key: rating.alone for rating in reversed(ratings) if rating.alone}
    if not quoted:
        return
    latest = {(each.alone.key, each.rater): each.is_down for each in ratings if each.alone}
    down = {key for (key, _), is_down in latest.items() if is_down}
    replaced = {rating.alone.key for rating in placed if rating.alone}
    new = {rating.alone.key for rating in ratings if rating.alone and rating.alone.is_new}
    with recounting() as recount:
        rows = _Rows(reader, recount, list(quoted.values()), now)
        for key, asked in quoted.items():
            row = rows.by_key.get(as_number(key))
            if row and key in replaced:
                recount.remove(row)
            elif key in new and key not in replaced:
                row = row or rows.add(asked)
                row.is_rating_only, row.is_rated_down = True, key in down
    QuestionText.objects.bulk_create(rows.texts)
    added = [(asked, row) for key, asked in quoted.items() if (row := rows.by_key.get(as_number(key)))]
    copy_turns(added, new={text.question_id for text in rows.texts})
