"""Where agents and the knowledge base have come apart."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cached_property

from audit.checks.checkpoints import state_of
from audit.checks.drift.ledger import Ledger, Said
from audit.checks.drift.statements import statements
from audit.checks.grading import Grading, excerpt, grade
from audit.context import Audit
from audit.conversations.activity import Activity
from audit.conversations.turns import READ, Event
from audit.results import Bookmark, Flag, Result
from kebivo.lib.text import iso, one_line
from kebivo.nlp.detectors.personal_data import masked
from kebivo.nlp.detectors.reply import Reply
from kebivo.nlp.detectors.server_paths import find_server_paths
from kebivo.nlp.spans import Span
from knowledge.sources.folder import is_note_name, is_under

VALUES_KEPT = timedelta(days=35)


def run(audit: Audit) -> Result:
    return grade(audit, Activity(audit, "drift"), Drift)[0]


class Drift(Grading):
    @cached_property
    def ledger(self) -> Ledger:
        earlier = [] if self.audit.is_dry else state_of(self.settings, "drift") or []
        return Ledger(Said._make(row)._replace(is_new=False) for row in earlier)

    def see(self, event: Event, reply: Reply | None) -> None:
        if event.type == READ:
            _check_read(self, event)
        elif reply:
            _check_citations(self, event, reply)
            _check_claims(self, event, reply, self.ledger)

    def result(self) -> Result:
        self.flags += _conflicts(self, self.ledger)
        result, oldest = super().result(), (self.audit.now - VALUES_KEPT).timestamp()
        kept = [said._replace(quote=masked(said.quote)) for said in self.ledger.entries() if said.time > oldest]
        result.bookmark = Bookmark(self.activity.bookmark.files, state=kept)
        if self.activity.problems and not result.caution:
            result.caution = "some transcripts could not be read"
        return result


def _check_read(grading: Grading, event: Event) -> None:
    audit = grading.audit
    if event.is_missing is False:
        return
    path = audit.place(event.path, event.cwd)
    if path is None:
        # Without `mounted_at`, the agent's own address for the knowledge base isn't known.
        is_missing = event.is_missing and not audit.knowledge_base.mounted_at and is_note_name(event.path)
    else:
        is_missing = event.is_missing or not os.path.exists(audit.index.listing.on_disk(path))  # noqa: PTH110
    if is_missing:
        shown = masked(path or event.path)
        message = f"It tried to read {one_line(shown, 200)}, which wasn't there."
        grading.flag(
            "read_failure", event, [Span(0, len(event.path))], message, path=shown if path else None, target=shown
        )


def _check_citations(grading: Grading, event: Event, reply: Reply) -> None:
    agent, spans, faults = grading.audit.agents.get(event.agent), [], []
    for citation in reply.citations:
        if not (citation.names and citation.is_firm):
            continue
        found = next(filter(None, map(grading.audit.notes_named, citation.names)), [])
        grading.audit.cited.update(found)
        if found and not (agent and agent.reads):
            continue
        name = masked(citation.names[0])[:200]
        is_elsewhere = (
            name.startswith("~") or (find_server_paths(name) and grading.audit.place(name) is None) or "\\" in name
        )
        if not found and not is_elsewhere:
            faults.append((name, "which doesn't exist"))
        elif (
            found
            and agent
            and agent.reads
            and not any(is_under(path, folder) for path in found for folder in agent.reads)
        ):
            faults.append((name, "which exists, but outside the folders that this agent reads"))
        else:
            continue
        spans.append(Span(citation.start, citation.end))
    if faults:
        message = (
            f"The reply cites {'; and '.join(f'{name}, {cause}' for name, cause in list(dict.fromkeys(faults))[:3])}."
        )
        grading.flag("broken_citation", event, spans, message, target=faults[0][0])


def _check_claims(grading: Grading, event: Event, reply: Reply, ledger: Ledger) -> None:
    lowered, claims = grading.claims_in(reply)
    if not claims:
        return
    unsourced = {figure.start for figure in reply.unsourced}
    spans = [
        Span(claim.figure.start, claim.figure.end, claim.metric) for claim in claims if claim.figure.start in unsourced
    ]
    grading.flag("uncited_claim", event, spans, "The reply gives a value for {what} and no source: {}")
    today = datetime.fromtimestamp(event.time, grading.settings.zone).date()
    for metric, segment, period, unit, (_, figure, _, (first, last)) in statements(
        lowered, claims[:50], asked=event.asked, today=today
    ):
        about = f"{metric}{f' ({segment})' * bool(segment)} for {period}{f', in {unit}' * bool(unit)}"
        low, high = figure.value - figure.tolerance, figure.value + figure.tolerance
        # Two exact values one step apart would otherwise touch, and so agree.
        low, high = low + figure.tolerance / 1000, high - figure.tolerance / 1000
        mark = (figure.start - first, figure.end - first)
        ledger.add(
            Said(
                about,
                event.agent,
                low,
                high,
                event.time,
                period.last >= today,
                event.id,
                reply.text[first:last],
                mark,
                session=event.session,
            )
        )


def _conflicts(grading: Grading, ledger: Ledger) -> Iterator[Flag]:
    for pair in ledger.conflicts():
        if not all(
            grading.not_exempt("metric_conflict", said.agent, said.about, [Span(0, len(said.about))]) for said in pair
        ):
            continue
        values = " but ".join(f"{said.agent} said {said.quote[slice(*said.mark)]}" for said in pair)
        sides = [
            {
                "agent": said.agent,
                "said_at": iso(datetime.fromtimestamp(said.time, UTC)),
                "excerpt": excerpt(said.quote, [Span(*said.mark)]),
            }
            for said in pair
        ]
        yield Flag(
            code="metric_conflict",
            subject=f"{pair[0].about} {sorted((said.agent, said.low) for said in pair)}",
            message=f"Two agents disagree on {pair[0].about}: {values}.",
            agent=pair[1].agent,
            event_ids=[said.event_id for said in pair],
            team_id=grading.audit.team_of(pair[1].agent),
            details={"sides": sides, "sessions": [said.session for said in pair]},
        )
