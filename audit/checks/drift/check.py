"""Holds each reply's claims, citations and metrics, and each failed read, against the notes, and finds misses."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo

from audit.checks.answers.check import Answers
from audit.checks.base import Roster
from audit.checks.drift.ledger import Ledger, Said
from audit.checks.drift.statements import Statement, statements
from audit.checks.grading import Grading, GradingInputs, excerpt, said_at
from audit.checks.note_paths import NotePaths
from audit.conversations.turns import AgentTurn, FileRead, Turn, UnreadableLog
from audit.conversations.unanswered.finder import MOST_MISSES, MissFinder
from audit.quality.tally import Tally
from audit.results import Bookmark, Flag, Result
from kebivo.lib.text import one_line
from kebivo.nlp.detectors.citations import Citation
from kebivo.nlp.detectors.personal_data import masked
from kebivo.nlp.detectors.reply import Reply
from kebivo.nlp.detectors.server_paths import find_server_paths
from kebivo.nlp.spans import Span
from knowledge.formats.converters import is_note_name
from knowledge.paths import belongs_to

VALUES_KEPT = timedelta(days=35)
MOST_CLAIMS_IN_A_REPLY = 50
NAMED_CITATIONS = 3


@dataclass(frozen=True, kw_only=True)
class DriftInputs:
    grading: GradingInputs
    paths: NotePaths
    earlier: Iterable[Said]
    """The metrics' values that earlier runs met."""
    now: datetime
    zone: tzinfo
    is_in_sibling: Callable[[str], bool] = lambda name: False
    """Whether a knowledge base that shares these transcripts has a note of that name."""
    lacks_project: Callable[[str], bool] = lambda agent: False
    """Whether that agent's unanswered questions can't become gaps, since several projects might be meant."""
    answers: Answers
    tally: Tally | None = None


class Drift(Grading):
    def __init__(self, inputs: DriftInputs) -> None:
        super().__init__(inputs.grading)
        self.paths, self.now, self.zone = inputs.paths, inputs.now, inputs.zone
        self.ledger = Ledger(inputs.earlier)
        self.cited: set[str] = set()
        self.tally = inputs.tally
        self.is_in_sibling, self.has_cut_claims = inputs.is_in_sibling, False
        self.has_unjudged_names, self.answers = False, inputs.answers
        self.lacks_project = inputs.lacks_project
        count = self.tally.count_question if self.tally else None
        self.finder = MissFinder(keeps_text=inputs.grading.keeps_excerpts, count=count)

    def see(self, turn: Turn | UnreadableLog) -> None:
        if isinstance(turn, FileRead):
            self._check_read(turn)
            return
        super().see(turn)
        if isinstance(turn, Turn):
            self._pass_on(turn)

    def recall(self, turn: Turn) -> None:
        super().recall(turn)
        self._pass_on(turn)

    def _pass_on(self, turn: Turn) -> None:
        self.answers.follow(turn)
        self.finder.see(turn)
        if self.tally:
            self.tally.follow(turn)

    def grade(self, turn: AgentTurn, reply: Reply) -> None:
        self._check_citations(turn, reply)
        self._check_claims(turn, reply)
        if not self._answers_from_a_sibling(reply):
            self.answers.add(turn)
        if self.tally:
            firm = (each.names or each.documents for each in reply.citations if each.is_firm)
            self.tally.count(turn, firm)

    def result(self) -> Result:
        self.flags += self._metric_conflicts()
        result, oldest = super().result(), (self.now - VALUES_KEPT).timestamp()
        kept = [said._replace(quote=masked(said.quote)) for said in self.ledger.entries() if said.time > oldest]
        result.bookmark, result.cited = Bookmark(state=kept), self.cited
        result.tally = self.tally
        self._add_misses(result)
        self.answers.finish(result)
        if self.has_cut_claims:
            result.limits.append(f"only a reply's first {MOST_CLAIMS_IN_A_REPLY} metric values were compared")
        if self.has_unjudged_names:
            result.limits.append("some citations or reads were not judged, as the sync was not whole")
        if self.unreadable and not result.caution:
            result.caution = "some transcripts could not be read"
        return result

    def _add_misses(self, result: Result) -> None:
        result.misses = self.finder.finish()
        new = [miss for miss in result.misses if miss.is_new]
        if new:
            result.counts["unanswered"] = len(new) + self.finder.unlisted
        if self.finder.unlisted:
            result.limits.append(f"only the first {MOST_MISSES:,} unanswered questions were kept")
        if agents := sorted({miss.agent for miss in new if not miss.is_posted and self.lacks_project(miss.agent)}):
            named = one_line(", ".join(agents), 60)
            result.limits.append(f"no gaps were opened for {named}: set the agent's project")

    def _check_read(self, turn: FileRead) -> None:
        if turn.is_missing is False:
            return
        path = self.paths.place(turn.path, turn.cwd)
        if path is None:
            # Without `mounted_at`, the agent's own address for the knowledge base isn't known.
            is_note = is_note_name(turn.path) or self.paths.is_like_a_note(turn.path)
            is_missing = turn.is_missing and not self.paths.is_mounted and is_note
        else:
            is_missing = turn.is_missing or not self._may_exist(path)
        if is_missing:
            shown = masked(path or turn.path)
            message = f"It tried to read {one_line(shown, 200)}, which wasn't there."
            spans = [Span(0, len(turn.path))]
            self.flag("read_failure", turn, spans, message, path=shown if path else None, target=shown)

    def _may_exist(self, path: str) -> bool:
        """Of a website or a wiki an agent has its own copy, whose names aren't known."""
        source = self.paths.documents.source
        return source.holds_pages or source.exists(path) or self.is_in_sibling(path) or self._may_be_unsynced()

    def _check_citations(self, turn: AgentTurn, reply: Reply) -> None:
        spans, faults = [], []
        for citation in reply.citations:
            name, found = self._notes_cited(citation)
            self.cited.update(found)
            if name and (cause := self._citation_fault(turn.agent, name, found)):
                spans.append(Span(citation.start, citation.end))
                faults.append((masked(name)[:200], cause))
        if faults:
            named = [f"{name}, {cause}" for name, cause in dict.fromkeys(faults)]
            if len(named) > NAMED_CITATIONS:
                named[NAMED_CITATIONS:] = [f"{len(named) - NAMED_CITATIONS:,} more"]
            message = f"The reply cites {'; and '.join(named)}."
            self.flag("broken_citation", turn, spans, message, target=faults[0][0])

    def _answers_from_a_sibling(self, reply: Reply) -> bool:
        """All that it cites is in a knowledge base that shares these transcripts, whose own audit checks it."""
        cited = [(name, found) for name, found in map(self._notes_cited, reply.citations) if name]
        return bool(cited) and all(not found and self.is_in_sibling(name) for name, found in cited)

    def _notes_cited(self, citation: Citation) -> tuple[str, list[str]]:
        """Its name and the notes that it may mean. The name is empty for one that the notes can't speak of."""
        names = citation.names or citation.documents
        if not (names and citation.is_firm):
            return "", []
        if citation.names or self.paths.is_like_a_note(names[0]):
            return names[0], next(filter(None, map(self.paths.notes_named, names)), [])
        page = self.paths.note_at(names[0])
        return (page, [page]) if page else ("", [])

    def _citation_fault(self, agent: str, name: str, found: Sequence[str]) -> str:
        if not found and self._may_be_unsynced():
            return ""
        if not found:
            is_elsewhere = self._is_elsewhere(masked(name)[:200]) or self.is_in_sibling(name)
            return "" if is_elsewhere else "which doesn't exist"
        reads, holds_pages = self.roster.agent(agent).reads, self.paths.documents.source.holds_pages
        if reads and not any(belongs_to(path, folder, holds_pages=holds_pages) for path in found for folder in reads):
            return "which exists, but outside the folders that this agent reads"
        return ""

    def _may_be_unsynced(self) -> bool:
        """Asked about a note that seems to be missing."""
        self.has_unjudged_names = bool(self.paths.documents.source.sync_problem)
        return self.has_unjudged_names

    def _is_elsewhere(self, name: str) -> bool:
        """A file on someone's machine is no note, so the knowledge base can't say whether it exists."""
        if name.startswith("~") or "\\" in name:
            return True
        return bool(find_server_paths(name)) and self.paths.place(name) is None

    def _check_claims(self, turn: AgentTurn, reply: Reply) -> None:
        lowered, claims = self.claims_in(reply)
        if not claims:
            return
        unsourced = {figure.start for figure in reply.unsourced}
        spans = [Span(c.figure.start, c.figure.end, c.metric) for c in claims if c.figure.start in unsourced]
        self.flag("uncited_claim", turn, spans, "The reply gives a value for {what} and no source: {}")
        today = datetime.fromtimestamp(turn.time, self.zone).date()
        self.has_cut_claims |= len(claims) > MOST_CLAIMS_IN_A_REPLY
        for statement in statements(lowered, claims[:MOST_CLAIMS_IN_A_REPLY], asked=turn.asked, today=today):
            self.ledger.add(_as_said(statement, turn, reply, is_running=statement.period.last >= today))

    def _metric_conflicts(self) -> Iterator[Flag]:
        for first, second in self.ledger.conflicts():
            if not (self._is_exempt(first) or self._is_exempt(second)):
                yield _conflict_flag(first, second, self.roster)

    def _is_exempt(self, said: Said) -> bool:
        return not self.not_exempt("metric_conflict", said.agent, said.about, [Span(0, len(said.about))])


def _as_said(statement: Statement, turn: AgentTurn, reply: Reply, *, is_running: bool) -> Said:
    about = f"{statement.metric} ({statement.segment})" if statement.segment else statement.metric
    about += f" for {statement.period}"
    if statement.unit:
        about += f", in {statement.unit}"
    figure, (first, last) = statement.claim.figure, statement.claim.sentence
    # Two exact values one step apart would otherwise touch, and so agree.
    margin = figure.tolerance / 1000
    return Said(
        about=about,
        agent=turn.agent,
        low=figure.value - figure.tolerance + margin,
        high=figure.value + figure.tolerance - margin,
        time=turn.time,
        is_running=is_running,
        event_id=turn.id,
        quote=reply.text[first:last],
        mark=(figure.start - first, figure.end - first),
        session=turn.session,
        user=turn.user,
    )


def _conflict_flag(first: Said, second: Said, roster: Roster) -> Flag:
    pair = (first, second)
    values = " but ".join(f"{said.agent} said {said.quote[slice(*said.mark)]}" for said in pair)
    sides = [
        {"agent": said.agent, "said_at": said_at(said.time), "excerpt": excerpt(said.quote, [Span(*said.mark)])}
        for said in pair
    ]
    return Flag(
        code="metric_conflict",
        subject=f"{first.about} {sorted((said.agent, said.low) for said in pair)}",
        message=f"Two agents disagree on {first.about}: {values}.",
        agent=second.agent,
        event_ids=[said.event_id for said in pair],
        team_id=roster.team_of(second.agent),
        other_team_id=roster.team_of(first.agent),
        # No question is kept: each side's owner may see the two sentences, and no more of the other's conversation.
        details={
            "sides": sides,
            "sessions": [said.session for said in pair],
            "users": [said.user for said in pair],
        },
    )
