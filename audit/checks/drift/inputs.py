from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from audit.checks.answers.inputs import prepare_answers
from audit.checks.answers.waiting import save_queue
from audit.checks.base import Check, Settled
from audit.checks.checkpoints import state_of
from audit.checks.drift import unanswered
from audit.checks.drift.check import Drift, DriftInputs
from audit.checks.drift.ledger import Said
from audit.checks.note_contents import NoteContents
from audit.checks.note_paths import NotePaths
from audit.context import Audit
from audit.models import Run
from audit.quality.counting import logged_ratings
from audit.quality.tally import Tally
from audit.quality.wrong_answers import count_wrong_replies
from audit.results import Result
from kebivo.lib.errors import Refusal
from knowledge.index import Index
from knowledge.models import KnowledgeBase


def prepare(audit: Audit) -> Check:
    if not audit.logs.are_set_up:
        return Settled(Result(skipped="no transcripts set up"))
    rows = None if audit.is_dry else state_of(audit.knowledge_base, "drift")
    earlier = [Said(*row)._replace(is_new=False) for row in rows or ()]
    return Drift(
        DriftInputs(
            grading=audit.grading,
            paths=audit.paths,
            earlier=earlier,
            now=audit.now,
            zone=audit.knowledge_base.zone,
            is_in_sibling=_Siblings(audit.siblings).have_note,
            lacks_project=unanswered.Projects(audit).is_unclear,
            answers=prepare_answers(audit),
            tally=None if audit.is_dry else _tally(audit),
        )
    )


def _tally(audit: Audit) -> Tally:
    return Tally(NoteContents(audit.paths).note_at, logged_ratings(audit.knowledge_base))


def store(audit: Audit, run: Run, result: Result) -> None:
    unanswered.store(audit, run, result)
    if result.queue:
        save_queue(audit.knowledge_base, result.queue)
    count_wrong_replies([audit.knowledge_base, *audit.siblings], result.wrong_replies)


@dataclass
class _Siblings:
    """Their folders are listed only once a citation isn't found at home."""

    knowledge_bases: list[KnowledgeBase]

    def have_note(self, name: str) -> bool:
        return any(paths.is_note(name) for paths in self._paths)

    @cached_property
    def _paths(self) -> list[NotePaths]:
        found = []
        for knowledge_base in self.knowledge_bases:
            with suppress(Refusal):  # its own audit says that its folder is gone
                found.append(NotePaths(Index(knowledge_base, will_save=False), knowledge_base.mounted_at))
        return found
