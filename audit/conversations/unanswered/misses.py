"""Which of a conversation's questions went unanswered."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from audit.conversations.turns import Rating, key_of
from audit.conversations.unanswered.exchanges import Conversation, Exchange
from kebivo.nlp.classifiers.greetings import only_greets
from kebivo.nlp.classifiers.kinds import ReplyKind, UserKind

FOLLOWED_BY = " → "
EARLIER_QUESTIONS = 3
LONGEST_QUESTION = 2_000


class Signal(StrEnum):
    DECLINED = "declined"
    HANDED_OFF = "handed_off"
    DISPUTED = "disputed"
    RATED_DOWN = "rated_down"


ADMISSIONS = {ReplyKind.DECLINED: Signal.DECLINED, ReplyKind.HANDED_OFF: Signal.HANDED_OFF}


class Line(NamedTuple):
    role: str
    """user, assistant, human_agent, dispute or rating."""
    text: str


@dataclass(slots=True, kw_only=True)
class Miss:
    key: str
    """The same whenever its conversation is read."""
    rating_keys: Sequence[str] = ()
    """Its keys from when only a rating of it had come."""
    event_id: str
    conversation_id: str
    agent: str
    user: str
    time: float
    question: str
    """A follow-up comes after the questions that give it sense."""
    signal: Signal
    answer: str
    lines: list[Line] = field(default_factory=list)
    claim: str = ""
    """What the user said against the answer."""
    is_new: bool
    """One that isn't was found before, and may have more lines now."""
    is_reported: bool = False
    is_posted: bool


class Kinds(NamedTuple):
    """By each turn's text."""

    replies: Mapping[str, ReplyKind]
    questions: Mapping[str, UserKind]


def misses_in(conversation: Conversation, kinds: Kinds) -> Iterator[Miss]:
    reading = Reading(conversation, kinds)
    for place in range(len(conversation.exchanges)):
        if miss := reading.miss_at(place):
            yield miss
    for rating in _standing(conversation.loose_ratings):
        if rating.is_new and rating.rated_question and not rating.is_up:
            yield _rated_alone(rating)


def _standing(ratings: Sequence[Rating]) -> list[Rating]:
    """A person's later rating of a reply replaces their earlier one. Without ids, each is another person's."""
    latest: dict[object, Rating] = {}
    for rating in sorted(ratings, key=lambda rating: rating.time):
        has_ids = rating.session or rating.message_id
        latest[(rating.user, rating.message_id, rating.rated_question) if has_ids else rating] = rating
    return list(latest.values())


def key_of_rating(rating: Rating) -> str:
    return key_of("rating", rating.rated_question, rating.message_id or rating.session or rating.keys[0]).hex()


def _rated_alone(rating: Rating) -> Miss:
    """Kebivo has nothing of the conversation but what the rating says."""
    return Miss(
        key=key_of_rating(rating),
        event_id=rating.message_id or rating.id,
        conversation_id=rating.session,
        agent=rating.agent,
        user=rating.user,
        time=rating.time,
        question=rating.rated_question[:LONGEST_QUESTION],
        signal=Signal.RATED_DOWN,
        answer=rating.answer,
        claim=rating.comment,
        is_new=True,
        is_posted=rating.is_posted,
    )


class Reading:
    def __init__(self, conversation: Conversation, kinds: Kinds) -> None:
        self.conversation, self.exchanges, self.kinds = conversation, conversation.exchanges, kinds

    def asked(self, place: int) -> UserKind:
        text = self.exchanges[place].question.text
        kind = self.kinds.questions.get(text, UserKind.QUESTION)
        if only_greets(text) and not (place and self.replied(place - 1) == ReplyKind.CLARIFY):  # "Morning" may be when
            return UserKind.OTHER
        if kind == UserKind.DISPUTE:
            if place == 0 or not self.exchanges[place - 1].replies:
                return UserKind.QUESTION
            if self.replied(place - 1) == ReplyKind.CLARIFY:  # "No, the other one"
                return UserKind.FOLLOW_UP
        return kind

    def replied(self, place: int) -> ReplyKind | None:
        exchange = self.exchanges[place]
        kind = self.kinds.replies.get(exchange.answer)
        if kind in ADMISSIONS and self.kinds.replies.get(exchange.own_words, kind) not in ADMISSIONS:
            return ReplyKind.ANSWER
        return kind

    def sequel(self, place: int) -> range:
        """The exchanges after it that ask nothing of their own: disputes, thanks and grumbles."""
        end = place + 1
        while end < len(self.exchanges) and self.asked(end) in (UserKind.DISPUTE, UserKind.OTHER):
            end += 1
        return range(place + 1, end)

    def miss_at(self, place: int) -> Miss | None:
        exchange = self.exchanges[place]
        if not exchange.replies or self.asked(place) in (UserKind.DISPUTE, UserKind.OTHER):
            return None
        sequel = self.sequel(place)
        thread = self.exchanges[place : sequel.stop]
        thumbs = [rating for each in thread for rating in _standing(each.ratings) if not rating.is_up]
        disputes = [self.exchanges[each].question for each in sequel if self.asked(each) == UserKind.DISPUTE]
        kind = self.replied(place)
        if kind in ADMISSIONS:
            signal, is_new = ADMISSIONS[kind], any(reply.is_new for reply in exchange.replies)
        elif kind == ReplyKind.ANSWER and disputes:
            signal, is_new = Signal.DISPUTED, disputes[0].is_new
        elif thumbs:
            signal, is_new = Signal.RATED_DOWN, thumbs[0].is_new or exchange.replies[-1].is_new
        else:
            return None
        earlier = self.leading_up_to(place)
        questions = [each.question.text[:LONGEST_QUESTION] for each in (*earlier, exchange)]
        return Miss(
            key=self.miss_key(place),
            rating_keys=[key_of_rating(rating) for rating in thumbs if rating.rated_question],
            event_id=exchange.question.id,
            conversation_id=self.conversation.session,
            agent=exchange.agent,
            user=exchange.user,
            time=exchange.question.time,
            question=FOLLOWED_BY.join(questions),
            signal=signal,
            answer=exchange.answer,
            lines=[line for each in earlier for line in _lines_of(each, "user")] + self.lines_from(place, thumbs),
            claim=disputes[0].text if signal == Signal.DISPUTED else "",
            is_new=is_new,
            is_reported=any(each.is_reported for each in thread),
            is_posted=self.conversation.is_posted,
        )

    def miss_key(self, place: int) -> str:
        exchange = self.exchanges[place]
        return key_of(self.conversation.session or exchange.replies[0].key, exchange.question.key).hex()

    def leading_up_to(self, place: int) -> list[Exchange]:
        """The question that a follow-up goes back to, and the latest ones in between."""
        found: list[Exchange] = []
        kind, user = self.asked(place), self.exchanges[place].user
        while kind != UserKind.QUESTION and place > 0:
            place -= 1
            if self.exchanges[place].user in ("", user):  # in a shared channel, others talk in between
                kind = self.asked(place)
                if kind in (UserKind.QUESTION, UserKind.FOLLOW_UP):
                    found.insert(0, self.exchanges[place])
        return found[:1] + found[1:][1 - EARLIER_QUESTIONS :]

    def lines_from(self, place: int, thumbs: list[Rating]) -> list[Line]:
        lines = _lines_of(self.exchanges[place], "user")
        for later in self.sequel(place):
            if self.asked(later) == UserKind.DISPUTE:
                lines += _lines_of(self.exchanges[later], "dispute")
            else:
                lines += [Line("human_agent", said.text) for said in self.exchanges[later].human_answers]
        lines += self.talk_with_a_person(self.sequel(place).stop)
        return lines + [Line("rating", rating.comment[:LONGEST_QUESTION]) for rating in thumbs]

    def talk_with_a_person(self, start: int) -> Iterator[Line]:
        """Once a person has taken over, they may need a few turns to get to the answer."""
        for place in range(start, len(self.exchanges)):
            exchange = self.exchanges[place]
            if exchange.replies or self.asked(place) == UserKind.QUESTION:
                return
            if exchange.human_answers:
                yield from _lines_of(exchange, "user")


def _lines_of(exchange: Exchange, role: str) -> list[Line]:
    lines = [Line(role, exchange.question.text)]
    if exchange.replies:
        lines.append(Line("assistant", exchange.answer))
    return lines + [Line("human_agent", said.text) for said in exchange.human_answers]
