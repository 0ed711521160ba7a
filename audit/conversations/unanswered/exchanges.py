"""Gathers a stream of turns into conversations, each a list of questions with what followed them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from audit.conversations.turns import AgentTurn, HumanTurn, Rating, Retrieval, ToolResult, Turn, UserTurn, key_of
from audit.conversations.unanswered.quoting import own_words
from kebivo.nlp.reasoning import answer_in

GAP_TOOL = "report_knowledge_gap"
REPORTING_TOOLS = (GAP_TOOL, "submit_knowledge_correction")
LONGEST_TURN = 6_000
MOST_RETRIEVED = 20_000
MOST_EXCHANGES = 200
"""A longer conversation is judged in parts."""
CARRIED_OVER = 5
HELD_CHARACTERS = 30_000_000
"""Past that, the conversation that has been quiet longest is taken to be over, which bounds memory."""
OVERHEAD = 500
"""What holding a turn costs beside its text, in characters."""


class Said(NamedTuple):
    id: str
    time: float
    text: str
    is_new: bool
    key: bytes


@dataclass(slots=True, kw_only=True, eq=False)
class Exchange:
    question: Said
    agent: str
    user: str
    replies: list[Said] = field(default_factory=list)
    """The last ones: what an agent says before it looks something up is not yet its answer."""
    reply_ids: set[str] = field(default_factory=set)
    reply_keys: list[bytes] = field(default_factory=list)
    """Of all its replies."""
    log: str = ""
    has_looked_since: bool = False
    retrieved: str = ""
    """The passages that the agent found for it."""
    human_answers: list[Said] = field(default_factory=list)
    ratings: list[Rating] = field(default_factory=list)
    is_reported: bool = False
    """The agent called one of Kebivo's own tools."""
    is_reported_as_gap: bool = False

    @property
    def answer(self) -> str:
        return "\n\n".join(reply.text for reply in self.replies)

    @property
    def own_words(self) -> str:
        return own_words(self.answer, self.retrieved) if self.retrieved else self.answer

    @property
    def has_news(self) -> bool:
        turns: list[Said | Rating] = [self.question, *self.replies, *self.human_answers, *self.ratings]
        return any(turn.is_new for turn in turns)

    def as_context(self) -> "Exchange":
        return Exchange(
            question=self.question._replace(is_new=False),
            agent=self.agent,
            user=self.user,
            replies=[reply._replace(is_new=False) for reply in self.replies],
            reply_keys=self.reply_keys,
            retrieved=self.retrieved,
            is_reported=self.is_reported,
            is_reported_as_gap=self.is_reported_as_gap,
        )


@dataclass(slots=True, kw_only=True, eq=False)
class Conversation:
    session: str
    is_posted: bool
    exchanges: list[Exchange] = field(default_factory=list)
    loose_ratings: list[Rating] = field(default_factory=list)
    """Those whose exchange isn't known, or not yet."""
    heard: set[int] = field(default_factory=set)
    size: int = 0
    log: str = ""
    is_in_pieces: bool = False
    """It has come from several files, which are read in the order of their names."""

    def add(self, turn: Turn) -> None:
        self.is_in_pieces |= self.log not in ("", turn.log)
        self.log = turn.log
        latest = self.exchanges[-1] if self.exchanges else None
        if latest and self.is_in_pieces and turn.time < latest.question.time:
            latest = None
        if isinstance(turn, Rating):
            self.size += OVERHEAD + len(turn.rated_question) + len(turn.answer) + len(turn.comment)
            is_about_latest = not (turn.message_id or turn.rated_question or turn.is_posted)
            (latest.ratings if latest and is_about_latest else self.loose_ratings).append(turn)
        elif isinstance(turn, UserTurn):
            if said := self._hear(turn):
                self.exchanges.append(Exchange(question=said, agent=turn.agent, user=turn.user, log=turn.log))
        elif latest is None:
            return
        elif isinstance(turn, AgentTurn):
            self._add_reply(latest, turn)
        elif isinstance(turn, HumanTurn):
            if said := self._hear(turn):
                latest.human_answers.append(said)
        elif isinstance(turn, Retrieval):
            more = "\n".join(("", *turn.sources))[: MOST_RETRIEVED - len(latest.retrieved)]
            latest.retrieved += more
            self.size += len(more)
        elif isinstance(turn, ToolResult):
            if turn.tool.endswith(REPORTING_TOOLS):
                latest.is_reported |= not turn.has_failed
                latest.is_reported_as_gap |= turn.tool.endswith(GAP_TOOL) and not turn.has_failed
            else:
                latest.has_looked_since = True

    def _add_reply(self, exchange: Exchange, turn: AgentTurn) -> None:
        if said := self._hear(turn):
            if exchange.has_looked_since:
                exchange.replies.clear()
            exchange.replies.append(said)
            exchange.reply_keys.append(said.key)
            exchange.reply_ids |= {turn.id, turn.response_id} - {""}
            exchange.agent, exchange.has_looked_since = turn.agent, False

    def _hear(self, turn: UserTurn | AgentTurn | HumanTurn) -> Said | None:
        """None for history that a request repeats, and for a reply that is only reasoning."""
        # Two questions may get the same reply, word for word.
        sound = hash((type(turn), turn.question, turn.text))
        if not turn.is_new and sound in self.heard:
            return None
        self.heard.add(sound)
        text = _shortened((answer_in(turn.text) if isinstance(turn, AgentTurn) else turn.text).strip())
        self.size += OVERHEAD + len(text)
        key = turn.keys[0] if turn.keys else key_of(turn.session, turn.text)
        return Said(turn.id, turn.time, text, turn.is_new, key) if text else None

    def put_in_order(self) -> None:
        """Left until the conversation is whole, since a rating may come before what it rates."""
        if self.is_in_pieces:
            self.exchanges.sort(key=lambda exchange: exchange.question.time)
        loose, self.loose_ratings = self.loose_ratings, []
        for rating in loose:
            rated = self._rated_by(rating)
            (rated.ratings if rated else self.loose_ratings).append(rating)

    def _rated_by(self, rating: Rating) -> Exchange | None:
        named = [each for each in self.exchanges if rating.message_id in (each.question.id, *each.reply_ids)]
        if rating.message_id and named:
            return named[-1]
        if rating.rated_question:
            question = rating.rated_question.strip().casefold()
            candidates = [each for each in self.exchanges if each.question.text.casefold() == question]
        else:
            candidates = [] if rating.message_id else [each for each in self.exchanges if each.replies]
        if not (candidates and self.session):
            return None
        earlier = [each for each in candidates if each.question.time <= rating.time]
        return earlier[-1] if earlier else candidates[0]


def _shortened(text: str) -> str:
    """A reply admits what it lacks at its start or its end."""
    half = LONGEST_TURN // 2
    return text if len(text) <= LONGEST_TURN else f"{text[:half]}\n…\n{text[-half:]}"


class Gatherer:
    def __init__(self) -> None:
        self._open: dict[tuple[str, ...], Conversation] = {}
        self._size = 0

    def add(self, turn: Turn) -> Iterator[Conversation]:
        """Yields the conversations that are over."""
        folder = turn.log.rpartition("/")[0]  # a rotated log, or an export with a file for each trace
        name = (folder, turn.session) if turn.session else (turn.log, "", turn.agent)
        if name in self._open and not turn.session and isinstance(turn, UserTurn) and turn.is_first:
            yield self._close(name)
        conversation = self._open.pop(name, None) or Conversation(session=turn.session, is_posted=turn.is_posted)
        self._open[name] = conversation
        if isinstance(turn, UserTurn) and len(conversation.exchanges) >= MOST_EXCHANGES:
            yield self._close(name)
            conversation = self._open[name] = _continued(conversation)
        self._size -= conversation.size
        conversation.add(turn)
        self._size += conversation.size
        while self._size + OVERHEAD * len(self._open) > HELD_CHARACTERS:
            yield self._close(next(iter(self._open)))

    def finish(self) -> Iterator[Conversation]:
        for name in list(self._open):
            yield self._close(name)

    def _close(self, name: tuple[str, ...]) -> Conversation:
        conversation = self._open.pop(name)
        self._size -= conversation.size
        conversation.put_in_order()
        return conversation


def _continued(earlier: Conversation) -> Conversation:
    return Conversation(
        session=earlier.session,
        is_posted=earlier.is_posted,
        exchanges=[exchange.as_context() for exchange in earlier.exchanges[-CARRIED_OVER:]],
    )
