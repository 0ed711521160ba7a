"""From a stream of turns to its misses. The classifier sees conversations in batches, and only what has news."""

from collections.abc import Callable

from audit.conversations.turns import Turn
from audit.conversations.unanswered.exchanges import Conversation, Exchange, Gatherer
from audit.conversations.unanswered.misses import ADMISSIONS, Kinds, Miss, misses_in
from audit.conversations.unanswered.questions import Asked, asked_in
from kebivo.nlp.classifiers.kinds import ReplyKind
from kebivo.nlp.classifiers.turns import kinds_of_replies, kinds_of_user_turns

BATCH = 500
"""In exchanges."""
LOOK_BACK = 12
"""How many exchanges before a conversation's first news may still bear on it."""
MOST_MISSES = 30_000


class MissFinder:
    def __init__(self, *, keeps_text: bool = True, count: Callable[[Asked], None] | None = None) -> None:
        """Without `keeps_text`, a miss has its question and no other words. `count` gets all that users said."""
        self.keeps_text, self.count, self.unlisted = keeps_text, count, 0
        self._gatherer, self._misses = Gatherer(), dict[str, Miss]()
        self._waiting: list[Conversation] = []
        self._waiting_exchanges = 0

    def see(self, turn: Turn) -> None:
        for conversation in self._gatherer.add(turn):
            self._queue(conversation)

    def finish(self) -> list[Miss]:
        for conversation in self._gatherer.finish():
            self._queue(conversation)
        self._judge()
        return sorted(self._misses.values(), key=lambda miss: miss.time)

    def _queue(self, conversation: Conversation) -> None:
        exchanges = conversation.exchanges
        first_news = next((place for place, each in enumerate(exchanges) if each.has_news), None)
        del exchanges[: len(exchanges) if first_news is None else max(0, first_news - LOOK_BACK)]
        if exchanges or conversation.loose_ratings:
            self._waiting.append(conversation)
            self._waiting_exchanges += len(exchanges) + len(conversation.loose_ratings)
        if self._waiting_exchanges >= BATCH:
            self._judge()

    def _judge(self) -> None:
        conversations, self._waiting, self._waiting_exchanges = self._waiting, [], 0
        kinds = Kinds(_kinds_of([each for one in conversations for each in one.exchanges if each.replies]), {})
        # A lone question that was answered can't be a miss, whatever kind of turn it is. But it may be a greeting.
        doubtful = [one for one in conversations if self.count or len(one.exchanges) > 1 or any(misses_in(one, kinds))]
        asked = list({each.question.text: None for one in doubtful for each in one.exchanges})
        if asked:
            kinds = kinds._replace(questions=dict(zip(asked, kinds_of_user_turns(asked), strict=True)))
        for conversation in doubtful:
            for miss in misses_in(conversation, kinds):
                self._keep(miss)
            if self.count:
                for each in asked_in(conversation, kinds):
                    self.count(each)

    def _keep(self, miss: Miss) -> None:
        if not self.keeps_text:
            miss.answer, miss.claim, miss.lines = "", "", []
        if known := self._misses.get(miss.key):
            miss.is_new |= known.is_new
        elif len(self._misses) >= MOST_MISSES:
            self.unlisted += miss.is_new
            return
        self._misses[miss.key] = miss


def _kinds_of(exchanges: list[Exchange]) -> dict[str, ReplyKind]:
    """By text. What seems an admission is read again without the sentences that it quotes."""
    answers = list({each.answer: None for each in exchanges})
    kinds = dict(zip(answers, kinds_of_replies(answers), strict=True))
    own = list({each.own_words for each in exchanges if kinds[each.answer] in ADMISSIONS} - kinds.keys())
    return kinds | dict(zip(own, kinds_of_replies(own), strict=True))
