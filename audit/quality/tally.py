"""Takes from a stream of turns what is counted of its questions, replies and ratings. No Django.

It all waits on disk until the run is stored, so a large log takes no more memory than a small one.
"""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from audit.checks.backgrounds import LONGEST_NAME, MOST_NAMES, conversation_of
from audit.conversations.recorder import forget_oldest
from audit.conversations.spool import Spool
from audit.conversations.turns import AgentTurn, Rating, Retrieval, Turn, UserTurn, key_of
from audit.conversations.unanswered.misses import LONGEST_QUESTION, key_of_rating
from audit.conversations.unanswered.questions import Asked


def digest(*parts: str) -> int | None:
    """None unless every part is known."""
    return as_number(key_of(*parts)) if all(parts) else None


def rater_of(user: str) -> int:
    return digest(user) or 0


def as_number(key: bytes) -> int:
    return int.from_bytes(key, signed=True)


class Names(NamedTuple):
    """Digests of what a rating may know a reply by."""

    conversation: int | None
    message: int | None
    question: int | None


class SeenReply(NamedTuple):
    key: int
    agent: str
    time: float
    names: Names
    response: int | None
    prompt: int | None
    notes: dict[str, bool]
    """By path: whether it is cited, or was only retrieved."""


class SeenRating(NamedTuple):
    reply_key: int | None
    """Where its place in the log says which reply it is about."""
    names: Names
    is_posted: bool
    rater: int
    is_down: bool
    time: float
    log: int | None
    alone: Asked | None
    """The question that it quotes, which counts while its conversation isn't known."""


@dataclass(slots=True)
class _Latest:
    """Of one conversation."""

    prompt: str = ""
    sources: list[str] = field(default_factory=list)
    reply_key: int | None = None
    reply_ids: tuple[str, ...] = ()


class Tally:
    def __init__(
        self,
        note_at: Callable[[str], str | None] = lambda name: None,
        logged_ratings: Container[tuple[int, int | None]] = (),
    ) -> None:
        """`logged_ratings` has the reply's key and the log of each stored thumbs-down that a log held."""
        self.note_at, self.logged_ratings = note_at, logged_ratings
        self.replies, self.ratings = Spool[SeenReply](), Spool[SeenRating]()
        self.questions = Spool[Asked]()
        self.read_again: set[tuple[int, int | None]] = set()
        """Those of `logged_ratings` that stand only if `ratings` has them again."""
        self._latest: dict[tuple[str, str, str], _Latest] = {}

    def follow(self, turn: Turn) -> None:
        """Takes every turn, new or not, since a rating may come long after its reply, or before it."""
        conversation = conversation_of(turn)
        latest = self._latest.pop(conversation) if conversation in self._latest else _Latest()
        self._latest[conversation] = latest
        forget_oldest(self._latest)
        if isinstance(turn, UserTurn):
            latest.prompt, latest.sources = turn.id, []
        elif isinstance(turn, Retrieval):
            names = [name for source in turn.sources if len(source) <= LONGEST_NAME for name in source.splitlines()]
            latest.sources = (latest.sources + names)[-MOST_NAMES:]
        elif isinstance(turn, AgentTurn) and turn.keys:
            latest.reply_key, latest.reply_ids = as_number(turn.keys[0]), (turn.id, turn.response_id)
            if (logged := (latest.reply_key, digest(turn.log))) in self.logged_ratings:
                self.read_again.add(logged)
        elif isinstance(turn, Rating):
            self.ratings.add("", turn.time, _as_seen(turn, latest))

    def count(self, turn: AgentTurn, cited: Iterable[Sequence[str]]) -> None:
        """A new reply, with the readings of each name or address that it gives as a source, the likeliest first."""
        latest = self._latest.get(conversation_of(turn)) or _Latest()
        notes = {path: False for path in map(self.note_at, latest.sources) if path}
        for readings in cited:
            if path := next(filter(None, map(self.note_at, readings)), None):
                notes[path] = True
        reply = SeenReply(
            key=as_number(turn.keys[0]),
            agent=turn.agent,
            time=turn.time,
            names=_names(turn.session, turn.id, turn.question),
            response=digest(turn.response_id),
            prompt=digest(latest.prompt),
            notes=notes,
        )
        self.replies.add("", turn.time, reply)
        latest.sources = []

    def count_question(self, asked: Asked) -> None:
        self.questions.add("", asked.time, asked)


def _names(session: str, message_id: str, question: str) -> Names:
    return Names(digest(session), digest(message_id), digest(session, question.strip().casefold()))


def _as_seen(rating: Rating, latest: _Latest) -> SeenRating:
    is_of_latest = rating.message_id in latest.reply_ids if rating.message_id else not rating.rated_question
    return SeenRating(
        reply_key=latest.reply_key if is_of_latest else None,
        names=_names(rating.session, rating.message_id, rating.rated_question),
        is_posted=rating.is_posted,
        rater=rater_of(rating.user),
        is_down=not rating.is_up,
        time=rating.time,
        log=digest(rating.log) if is_of_latest and not rating.is_posted else None,
        alone=_quoted_by(rating) if rating.rated_question else None,
    )


def _quoted_by(rating: Rating) -> Asked:
    return Asked(
        key=bytes.fromhex(key_of_rating(rating)),
        time=rating.time,
        agent=rating.agent,
        session=rating.session,
        user=rating.user,
        log=rating.log,
        event_id=rating.id,
        text=rating.rated_question[:LONGEST_QUESTION],
        subject=rating.rated_question[:LONGEST_QUESTION],
        is_new=rating.is_new,
        lines=(("user", rating.rated_question[:LONGEST_QUESTION]), ("assistant", rating.answer)),
    )
