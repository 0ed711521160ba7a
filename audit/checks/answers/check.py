"""Gathers replies while the logs are read, and then gives them to the two tiers, the most pressing first."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo

from audit.checks.answers.evidence import question_of
from audit.checks.answers.lookups import Lookups
from audit.checks.answers.prompt import request_for, shown_passages, suspicions_in
from audit.checks.answers.replies import Collector, Held
from audit.checks.answers.suspicions import from_local_tier
from audit.checks.answers.weighing import Notes, Weighing
from audit.checks.base import Roster
from audit.checks.exemptions import PlainExemption
from audit.conversations.turns import AgentTurn, Turn
from audit.findings.kinds import WRONG_ANSWER
from audit.results import LEFT_WAITING, Result
from kebivo.core.llm.protocol import Judge
from kebivo.lib.text import count, one_line
from kebivo.nlp.contradictions import Case, Claim, plain_contradictions
from knowledge.search.excerpts import Excerpt

AT_ONCE = 64


@dataclass(frozen=True, kw_only=True)
class Queue:
    """What earlier runs left for the judge."""

    held: Sequence[Held] = ()
    """The most pressing of it."""
    rest: int = 0
    """How many more replies wait."""
    expired: Mapping[int, int] = field(default_factory=dict)
    """By row, how many replies lost their text to retention before the judge saw them."""


@dataclass
class QueueChanges:
    added: list[Held] = field(default_factory=list)
    done: list[int] = field(default_factory=list)
    failed: list[int] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class AnswersInputs:
    open_notes: Callable[[], Notes]
    """Called only if there is a reply to check, since it loads a model."""
    roster: Roster
    exemptions: Sequence[PlainExemption]
    zone: tzinfo
    read_tools: Collection[str] = ()
    judge: Judge | None = None
    queue: Queue = field(default_factory=Queue)
    wants_model: bool = True
    """Ops haven't turned the sentence model off."""
    progress: Callable[[str], None] = lambda text: None


class Answers:
    def __init__(self, inputs: AnswersInputs) -> None:
        self.inputs, self.judge = inputs, inputs.judge
        self.lookups = Lookups(inputs.read_tools)
        self.collector = Collector(self.lookups, has_judge=self.judge is not None)
        self.changes = QueueChanges()
        self._judged: list[Held] = []
        self._waiting: list[Held] = []
        self._cause = ""
        self._misquoted = 0

    def follow(self, turn: Turn) -> None:
        self.lookups.follow(turn)

    def add(self, turn: AgentTurn) -> None:
        team_id = self.inputs.roster.team_of(turn.agent)
        if not any(e.applies_to(WRONG_ANSWER, turn.agent, team_id) and not e.value for e in self.inputs.exemptions):
            self.collector.add(turn, reads=self.inputs.roster.agent(turn.agent).reads)

    def finish(self, result: Result) -> None:
        """Adds its flags, counts and limits to the drift check's."""
        if todo := sorted([*self.collector.held.values(), *self.inputs.queue.held], key=_pressure):
            notes = self.inputs.open_notes()
            weighing = Weighing(notes, self.inputs.roster, self.inputs.exemptions)
            for start in range(0, len(todo), AT_ONCE):
                self.inputs.progress(f"checking answers, {start:,} of {len(todo):,}")
                self._check(todo[start : start + AT_ONCE], weighing)
            result.flags += weighing.flags(self.inputs.zone)
            result.wrong_replies = weighing.wrong_replies()
            if notes.embedder is None:
                result.counts["answers_by_keywords"] = 1
                if self.inputs.wants_model:
                    result.limits.append("the sentence model could not be loaded")
        self.changes.added = [each for each in self._waiting if each.row_id is None]
        self.changes.done = [*self.inputs.queue.expired, *(each.row_id for each in self._judged if each.row_id)]
        result.queue = self.changes
        self._count(result)

    def _check(self, batch: Sequence[Held], weighing: Weighing) -> None:
        is_asking = self.judge is not None and not self.judge.is_spent
        plain = [each for each in batch if each.is_plain and each.row_id is None]
        wanted = batch if is_asking else plain
        passages = weighing.notes.finder.passages_for([each.exchange for each in wanted], is_for_judge=is_asking)
        found = dict(zip(wanted, passages, strict=True))
        plain = [each for each in plain if found[each]]
        cases = [Case(Claim(each.exchange.text, question_of(each.exchange)), found[each]) for each in plain]
        for held, contradictions in zip(plain, plain_contradictions(cases, weighing.notes.embedder), strict=True):
            for each in contradictions:
                weighing.weigh(from_local_tier(held.exchange, found[held], each), held)
        if self.judge and is_asking:
            self._ask(self.judge, found, weighing)
        elif self.judge:
            self._waiting += batch

    def _ask(self, judge: Judge, found: dict[Held, list[Excerpt]], weighing: Weighing) -> None:
        """Each reply has a request of its own, so that none can spoil another's verdict."""
        self._judged += [held for held, passages in found.items() if not passages]
        shown = {held: shown_passages(held.exchange, passages) for held, passages in found.items() if passages}
        verdicts = judge.ask([request_for(held.exchange, passages) for held, passages in shown.items()])
        for held, verdict in zip(shown, verdicts, strict=True):
            if verdict.answer is not None:
                self._judged.append(held)
                suspicions = list(suspicions_in(verdict.answer, held.exchange, shown[held]))
                self._misquoted += bool(verdict.answer.mistakes and not suspicions)
                for suspicion in suspicions:
                    weighing.weigh(suspicion, held)
                continue
            self._waiting.append(held)
            self._cause = self._cause or verdict.cause
            if verdict.status == "failed":
                held.failures += 1
                if held.row_id:
                    self.changes.failed.append(held.row_id)

    def _count(self, result: Result) -> None:
        queue = self.inputs.queue
        waiting = {saying for held in self._waiting for saying in held.sayings}
        if self.judge is None:
            result.counts["answers_plain_only"] = result.counts["messages"]
            if queue.rest:
                result.counts[LEFT_WAITING] = queue.rest
        else:
            result.counts["answers_judged"] = len({each for held in self._judged for each in held.sayings} - waiting)
            if number := len(waiting) + queue.rest:
                cause = one_line(self.judge.problem or self._cause, 140).rstrip(".")
                waits = f"{count(number, 'reply waits', 'replies wait')} for the judge"
                result.pending.append(f"{waits} ({cause})" if cause else waits)
        if self._misquoted:
            result.limits.append(f"{count(self._misquoted, 'verdict')} dropped for a false quote")
        if left_out := self.collector.left_out:
            result.limits.append(f"{count(left_out, 'reply', 'replies')} past the limit for checking answers")
        if expired := sum(queue.expired.values()):
            result.limits.append(f"{count(expired, 'reply', 'replies')} expired unseen by the judge")


def _pressure(held: Held) -> tuple[int, int, bool, float]:
    """What more people were told comes first, then what states a value, then the latest. What failed goes last."""
    return held.failures, -len(held.sayings), not held.is_plain, -max(each.time for each in held.sayings)
