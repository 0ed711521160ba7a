import time
from argparse import ArgumentParser
from typing import Any
from uuid import UUID

from django.conf import settings

from feedback.gaps.backlog import steps
from feedback.gaps.backlog.previewing import NotReady
from feedback.gaps.backlog.summary import sections_of
from feedback.gaps.closest_notes import BY_WORDS
from feedback.gaps.models import ReroutedGap, Rerouting
from kebivo.core.links import console_url
from kebivo.core.llm.embeddings import NoModel, load_model
from kebivo.core.management.base import KebivoCommand, find_project
from kebivo.core.models import Project
from kebivo.lib.errors import Refusal
from kebivo.lib.text import one_line
from knowledge.models import knowledge_base_for
from knowledge.search.readiness import read_now

PROGRESS_EVERY = 2
"""Seconds."""
State, Outcome = Rerouting.State, ReroutedGap.Outcome


class Command(KebivoCommand):
    help = (
        "Gives a project's open gaps to the teams that own their closest notes. It leaves what people or rules placed."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        only = parser.add_mutually_exclusive_group()
        only.add_argument("--dry-run", action="store_true", help="show the moves, and make none")
        only.add_argument("--preview", type=UUID, metavar="ID", help="make the moves that this dry run showed")
        only.add_argument("--undo", action="store_true", help="take back the latest moves")

    def handle(self, *, project: str, dry_run: bool, preview: UUID | None, undo: bool, **options: Any) -> None:
        target = find_project(project)
        if undo:
            self.show(self.undo(target))
        elif dry_run:
            self.show(rerouting := self.search(target))
            self.stdout.write("That was a dry run: no gap was moved.")
            if rerouting.gaps.filter(outcome=Outcome.PLANNED).exists():
                self.stdout.write(f"To make exactly these moves, run it with --preview {rerouting.pk}")
        else:
            self.show(self.move(target, preview))

    def search(self, project: Project) -> Rerouting:
        model = None
        if notes := knowledge_base_for(project.pk):
            try:
                model = load_model() if settings.EMBEDDING_MODEL else None
            except NoModel as error:
                raise Refusal(f"{error} No gap was moved.") from error
            if not read_now(notes, model):
                raise Refusal(f"The notes of {notes} haven't all been read yet, so no gap was moved. Try again later.")
        return self.finish(steps.start_preview(project, by=None), model)

    def move(self, project: Project, preview: UUID | None) -> Rerouting:
        """Moves that were cut off are finished first, since no worker may be there to do it."""
        steps.check_routes_by_note(project)
        if cut_off := project.reroutings.filter(state=State.MOVING).first():
            self.finish(cut_off)
            if preview == cut_off.pk:
                return cut_off
        rerouting = project.reroutings.filter(pk=preview).first() if preview else self.search(project)
        if rerouting is None:
            raise Refusal(f"{project} has no preview {preview}. Make one with --dry-run.")
        if preview or rerouting.gaps.filter(outcome=Outcome.PLANNED).exists():
            steps.start_moves(rerouting, by=None)
        else:
            self.stdout.write("There is no gap to move.")
        return self.finish(rerouting)

    def undo(self, project: Project) -> Rerouting:
        begun = project.reroutings.filter(gaps__moved_at__isnull=False).order_by("-gaps__moved_at")
        if (latest := begun.first()) is None:
            raise Refusal(f"No gap of {project} has been moved, so there is nothing to undo.")
        if latest.state != State.UNDOING:
            steps.start_undo(latest, by=None)
        return self.finish(latest)

    def finish(self, rerouting: Rerouting, model: Any = None) -> Rerouting:
        shown_at = time.monotonic()
        while rerouting.is_busy:
            try:
                if not steps.advance(rerouting, lambda: model):
                    time.sleep(0.2)  # a worker has this batch
                rerouting.refresh_from_db()
            except NotReady as cause:
                raise Refusal(f"{cause} No gap was moved.") from cause
            except Rerouting.DoesNotExist as error:
                raise Refusal("The preview was discarded in the console. No gap was moved.") from error
            if time.monotonic() - shown_at >= PROGRESS_EVERY and rerouting.is_busy:
                shown_at = time.monotonic()
                self.stderr.write(f"{rerouting.get_state_display()}: {rerouting.done:,} of {rerouting.total:,}", str)
        return rerouting

    def show(self, rerouting: Rerouting) -> None:
        for section in (sections := sections_of(rerouting)):
            self.stdout.write(f"{section.heading}:")
            for lot in section.lots:
                self.stdout.write(f"  {lot.title}: {lot.number:,}. {lot.why}".rstrip() + ("." if lot.why else ""))
                for row in lot.examples:
                    question = "".join(each for each in one_line(row.group.question, 100) if each.isprintable())
                    self.stdout.write(f"    {question}  {row.since or row.note_path}".rstrip())
        if not sections:
            self.stdout.write(f"{rerouting.project} has no open gap.")
        if rerouting.is_by_words:
            self.stdout.write(BY_WORDS)
        self.stdout.write(f"In the console: {console_url(rerouting)}")
