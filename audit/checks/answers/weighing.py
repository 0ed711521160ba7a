"""Decides what becomes of each suspicion: a mistake, a conflict between notes, or nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import tzinfo

from audit.checks.answers.changes import Changes
from audit.checks.answers.evidence import Finder
from audit.checks.answers.excuses import disagree, is_looked_up, supporting
from audit.checks.answers.flags import Flags, Mistake
from audit.checks.answers.replies import Held
from audit.checks.answers.sayings import Saying
from audit.checks.answers.suspicions import Quote, Suspicion
from audit.checks.base import Roster
from audit.checks.exemptions import PlainExemption
from audit.checks.notes.places import name_places
from audit.findings.kinds import WRONG_ANSWER
from audit.results import Flag
from kebivo.nlp.contradictions import Embedder
from kebivo.nlp.phrases import find_phrase
from knowledge.conflicts.sides import LOCAL
from knowledge.documents import Documents


@dataclass(frozen=True, kw_only=True)
class Notes:
    documents: Documents
    finder: Finder
    embedder: Embedder | None
    siblings: Callable[[], Sequence[Finder]] = tuple
    """Of the knowledge bases that share these transcripts."""


class Weighing:
    def __init__(self, notes: Notes, roster: Roster, exemptions: Sequence[PlainExemption]) -> None:
        self.notes, self.roster, self.exemptions = notes, roster, exemptions
        self.changes = Changes(notes.documents.earlier_of, notes.documents.text_of)
        self._mistakes: dict[str, Mistake] = {}
        self._conflicts: dict[frozenset[Quote], str] = {}

    def weigh(self, suspicion: Suspicion, held: Held) -> None:
        if not set(held.settled).isdisjoint(suspicion.marks) or self._is_supported(suspicion):
            return
        timeline, subject = self.changes.of(suspicion), suspicion.subject
        allowed = {agent for agent in {each.agent for each in held.sayings} if self._is_allowed(suspicion, agent)}
        is_own = is_looked_up(suspicion)
        for saying in held.sayings:
            stale = timeline.stale_at(saying.time)
            # A tool that gives just what the note used to say has served an old copy of it.
            if timeline.was_wrong_at(saying.time) and saying.agent not in allowed and (stale or not is_own):
                mistake = self._mistakes.setdefault(subject, Mistake(suspicion, saying, suspicion.tier))
                mistake.add(suspicion, saying, stale)
        held.settled += suspicion.marks

    def flags(self, zone: tzinfo) -> list[Flag]:
        make = Flags(self.notes.documents, self.notes.finder.library, zone)
        flags = [make.of_mistake(subject, mistake) for subject, mistake in self._mistakes.items()]
        conflicts = (make.of_conflict(quotes, tier) for quotes, tier in self._conflicts.items())
        flags += {flag.subject: flag for flag in conflicts}.values()
        name_places(flags, self.notes.documents)
        return flags

    def wrong_replies(self) -> dict[str, set[Saying]]:
        return {subject: mistake.sayings for subject, mistake in self._mistakes.items()}

    def _is_supported(self, suspicion: Suspicion) -> bool:
        """Whether a live note says what the reply does. If the two notes then disagree, that is kept as a conflict."""
        if suspicion.agreeing:
            self._add_conflict(suspicion.note, suspicion.agreeing, suspicion.tier)
            return True
        found = list(supporting(suspicion, [self.notes.finder]))
        if other := next((each for each in found if disagree(suspicion.note, each, self.notes.embedder)), None):
            self._add_conflict(suspicion.note, other, LOCAL)
            return True
        # The same value on the same subject outweighs the local tier, but not a judge who has read the passages.
        is_outweighed = suspicion.tier == LOCAL and bool(suspicion.values) and any(map(suspicion.is_backed_by, found))
        return is_outweighed or any(supporting(suspicion, self.notes.siblings()))

    def _add_conflict(self, one: Quote, other: Quote, tier: str) -> None:
        if one.passage.path != other.passage.path:
            self._conflicts.setdefault(frozenset((one, other)), tier)

    def _is_allowed(self, suspicion: Suspicion, agent: str) -> bool:
        """By an exception of the agent's team, or of the note's."""
        teams = (self.roster.team_of(agent), self.notes.documents.team_id(suspicion.note.passage.path))
        return any(
            not each.value or find_phrase(suspicion.said, each.value)
            for each in self.exemptions
            if any(each.applies_to(WRONG_ANSWER, agent, team_id) for team_id in teams)
        )
