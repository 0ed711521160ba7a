"""The one place where a tally is stored, and where erasure unties its replies and ratings from people."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import TypeVar

from django.db import transaction
from django.db.models import F, Q

from audit.conversations.spool import Spool
from audit.models import CountedReply, NoteUse, ReplyRating
from audit.quality.questions import follow_ratings, replies_by_wording, store_questions, store_rated_alone
from audit.quality.reader import Reader
from audit.quality.retention import erase_questions
from audit.quality.sums import lock_counts
from audit.quality.tally import SeenRating, SeenReply, Tally, digest, rater_of
from kebivo.api.fields import storable
from knowledge.models import KnowledgeBase

T = TypeVar("T")
BATCH = 500
NAMELESS = dict.fromkeys(("conversation", "message", "response", "prompt", "question"))


def logged_ratings(knowledge_base: KnowledgeBase) -> set[tuple[int, int | None]]:
    rows = ReplyRating.objects.filter(reply__knowledge_base=knowledge_base, is_down=True).exclude(log=None)
    return set(rows.values_list("reply__key", "log"))


def count_tally(reader: Reader, tally: Tally, *, now: datetime) -> None:
    """In short transactions, so that intake never waits long. It is safe to repeat, so it precedes the checkpoint."""
    for replies in _batches(tally.replies):
        _store_replies(reader, replies, now)
    for questions in _batches(tally.questions):
        store_questions(reader, questions, now)
    by_log = defaultdict(list)
    for key, log in tally.read_again:
        by_log[log].append(key)
    unrated: list[int] = []
    for log, keys in by_log.items():
        for start in range(0, len(keys), BATCH):
            rated = reader.replies(key__in=keys[start : start + BATCH])
            ReplyRating.objects.filter(reply__in=rated, log=log).delete()
            unrated += [row.asked_id for row in rated if row.asked_id]
    for ratings in _batches(tally.ratings):
        _store_ratings(reader, ratings, now)
    for start in range(0, len(unrated), BATCH):
        follow_ratings(unrated[start : start + BATCH])


def _batches(spool: Spool[T]) -> Iterator[list[T]]:
    items = spool.in_order()
    while batch := list(islice(items, BATCH)):
        yield batch


@transaction.atomic
def _store_replies(reader: Reader, replies: list[SeenReply], now: datetime) -> None:
    lock_counts()
    knowledge_base = None if reader.project else reader.knowledge_base
    known = {row.key: row for row in reader.replies(key__in=[reply.key for reply in replies])}
    if knowledge_base:
        unaudited = [row.pk for row in known.values() if row.knowledge_base_id is None]
        CountedReply.objects.filter(pk__in=unaudited).update(knowledge_base=knowledge_base, project=None)
    rows = [
        CountedReply(
            knowledge_base=knowledge_base,
            project=reader.project,
            key=reply.key,
            upload=reader.upload,
            agent=storable(reply.agent[:256]),
            said_at=min(datetime.fromtimestamp(reply.time, UTC), now),
            response=reply.response,
            prompt=reply.prompt,
            **reply.names._asdict(),
        )
        for reply in {reply.key: reply for reply in reversed(replies) if reply.key not in known}.values()
    ][::-1]
    CountedReply.objects.bulk_create(rows, ignore_conflicts=True)
    using = {reply.key: reply.notes for reply in replies if reply.notes}
    stored = CountedReply.objects.filter(knowledge_base=knowledge_base, key__in=using).values_list("pk", "key")
    uses = [
        NoteUse(reply_id=pk, path=path, is_cited=is_cited)
        for pk, key in stored
        for path, is_cited in using[key].items()
    ]
    NoteUse.objects.bulk_create(uses, ignore_conflicts=True)


@transaction.atomic
def _store_ratings(reader: Reader, ratings: list[SeenRating], now: datetime) -> None:
    """They come oldest first. One whose reply isn't known is met again whenever its log is read."""
    lock_counts()
    replies, latest = _Replies(reader, ratings), {}
    rated = {rating: reply for rating in ratings if (reply := replies.rated_by(rating))}
    rated |= replies_by_wording(reader, [rating for rating in ratings if rating not in rated])
    for rating in ratings:
        if reply := rated.get(rating):
            at = datetime.fromtimestamp(rating.time, UTC)
            row = ReplyRating(reply=reply, rater=rating.rater, is_down=rating.is_down, at=at, log=rating.log)
            row.upload = reader.upload
            latest[reply.pk, rating.rater] = row
    for stored in ReplyRating.objects.filter(reply__in={pk for pk, _ in latest}):
        new = latest.get((stored.reply_id, stored.rater))
        if new and (new.at < stored.at or (new.at, new.is_down, new.log) == (stored.at, stored.is_down, stored.log)):
            del latest[stored.reply_id, stored.rater]
    ReplyRating.objects.bulk_create(
        latest.values(), update_conflicts=True, unique_fields=["reply", "rater"], update_fields=["is_down", "at", "log"]
    )
    follow_ratings({row.reply.asked_id for row in latest.values() if row.reply.asked_id})
    store_rated_alone(reader, ratings, now, placed=[rating for rating, reply in rated.items() if reply.asked_id])


class _Replies:
    """The stored ones that some ratings may be about."""

    def __init__(self, reader: Reader, ratings: list[SeenRating]) -> None:
        keys = {each.reply_key for each in ratings} - {None}
        self.by_key = {row.key: row for row in reader.replies(key__in=keys)}
        names = [each.names for each in ratings if each.reply_key not in self.by_key]
        ids = {each.message for each in names} - {None}
        named = Q(conversation__in={each.conversation for each in names} - {None})
        named |= Q(message__in=ids) | Q(response__in=ids)
        self.by_conversation: dict[int | None, list[CountedReply]] = defaultdict(list)
        self.by_id: dict[int | None, list[CountedReply]] = defaultdict(list)
        for row in sorted(reader.replies(named), key=lambda row: (row.said_at, row.pk)):
            self.by_conversation[row.conversation].append(row)
            for name in {row.message, row.response} - {None}:
                self.by_id[name].append(row)

    def rated_by(self, rating: SeenRating) -> CountedReply | None:
        if rating.reply_key in self.by_key:
            return self.by_key[rating.reply_key]
        conversation, message, question = rating.names
        own = self.by_conversation[conversation] if conversation else []
        if message and (named := [row for row in own if message in (row.message, row.response, row.prompt)]):
            return named[-1]
        # Short ids start again in every conversation. A pushed rating may not have learnt its own yet.
        may_be_anywhere = rating.reply_key is None and (rating.is_posted or not conversation)
        if may_be_anywhere and len(self.by_id[message]) == 1:
            return self.by_id[message][0]
        if question:
            own = [row for row in own if row.question == question]
        elif message:
            return None
        earlier = [row for row in own if row.said_at.timestamp() <= rating.time]
        return earlier[-1] if earlier else next(iter(own), None)


def erase_names(sessions: Collection[str], *, user: str = "") -> None:
    """The counts stay, with nothing that could confirm a guess at whose they are."""
    replies = CountedReply.objects.filter(conversation__in=[digest(session) for session in sessions if session])
    theirs = Q(reply__in=replies) | Q(rater=rater_of(user)) if user else Q(reply__in=replies)
    ReplyRating.objects.filter(theirs).exclude(rater=rater_of("")).update(rater=F("pk"))
    replies.update(**NAMELESS)
    erase_questions(sessions, user=user)
