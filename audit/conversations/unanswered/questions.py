"""Which of a user's turns ask something, and how each of those ended."""

from collections.abc import Iterator
from typing import NamedTuple

from audit.conversations.turns import key_of
from audit.conversations.unanswered.exchanges import Conversation
from audit.conversations.unanswered.misses import ADMISSIONS, FOLLOWED_BY, LONGEST_QUESTION, Kinds, Reading
from audit.quality.outcomes import Ending
from kebivo.nlp.classifiers.kinds import ReplyKind, UserKind


class Asked(NamedTuple):
    key: bytes
    """The same whenever its conversation is read."""
    time: float
    agent: str
    session: str
    user: str
    log: str
    event_id: str
    text: str
    subject: str
    """A follow-up comes after the questions that give it sense."""
    is_new: bool
    ending: Ending | None = Ending.REPLIED
    """None for a turn that asks nothing of its own. It may have seemed to, when less of its conversation had come."""
    reply_keys: tuple[bytes, ...] = ()
    may_dispute: bool = False
    """It reads as a dispute, and this piece of the conversation has nothing before it."""
    lines: tuple[tuple[str, str], ...] = ()
    """For a spot check: the role and text of each question in `subject`, and of its reply."""
    miss_key: str = ""


def asked_in(conversation: Conversation, kinds: Kinds) -> Iterator[Asked]:
    reading = Reading(conversation, kinds)
    for place, exchange in enumerate(conversation.exchanges):
        if not exchange.replies:
            continue
        question, last = exchange.question, _last_of(reading, place)
        thread = conversation.exchanges[place : reading.sequel(last).stop]
        is_question = reading.asked(place) in (UserKind.QUESTION, UserKind.FOLLOW_UP)
        earlier = [*reading.leading_up_to(last), conversation.exchanges[last]]
        yield Asked(
            key=key_of(conversation.session or exchange.reply_keys[0], question.key),
            time=question.time,
            agent=exchange.agent,
            session=conversation.session,
            user=exchange.user,
            log=exchange.log,
            event_id=question.id,
            text=question.text[:LONGEST_QUESTION],
            subject=FOLLOWED_BY.join(each.question.text[:LONGEST_QUESTION] for each in earlier),
            is_new=any(reply.is_new for reply in exchange.replies),
            ending=_ending(reading, place, last) if is_question and not _clarifies(reading, place) else None,
            reply_keys=tuple(key for each in thread for key in each.reply_keys),
            may_dispute=place == 0 and kinds.questions.get(question.text) == UserKind.DISPUTE,
            lines=tuple(line for one in earlier for line in (("user", one.question.text), ("assistant", one.answer))),
            miss_key=reading.miss_key(last),
        )


def _clarifies(reading: Reading, place: int) -> bool:
    """It gives the detail that the agent asked for, and so is part of the question before."""
    if not (0 < place < len(reading.exchanges) and reading.exchanges[place].replies):
        return False
    was_asked_back = reading.replied(place - 1) == ReplyKind.CLARIFY
    follows_a_question = reading.asked(place - 1) in (UserKind.QUESTION, UserKind.FOLLOW_UP)
    return was_asked_back and follows_a_question and reading.asked(place) == UserKind.FOLLOW_UP


def _last_of(reading: Reading, place: int) -> int:
    """The exchange in which the question gets its answer."""
    while _clarifies(reading, place + 1):
        place += 1
    return place


def _ending(reading: Reading, first: int, last: int) -> Ending:
    kind, sequel = reading.replied(last), reading.sequel(last)
    if kind in ADMISSIONS:
        return Ending.MISSED
    if kind == ReplyKind.ANSWER and any(reading.asked(each) == UserKind.DISPUTE for each in sequel):
        return Ending.DISPUTED
    if any(each.is_reported_as_gap for each in reading.exchanges[first : sequel.stop]):
        return Ending.REPORTED
    return Ending.REPLIED
