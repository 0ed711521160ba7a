"""What an edit offers one person: their teams' open gaps near it, and how each stands. It reads only what is stored."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from itertools import groupby

from django.db.models import QuerySet
from django.utils import timezone

from audit.fixes.edits import states
from audit.models import NoteEdit, Recheck
from feedback.gaps.models import GapGroup
from kebivo.core.models import User
from kebivo.lib.text import count
from knowledge.models import Note

NEWS_FOR = timedelta(days=3)
UNASKED = ("", states.NOT_ASKED, states.OVER_LIMIT)
GOOD = (states.ANSWERED, states.COVERS)


def state_of(row: Recheck) -> str:
    if row.stage != Recheck.Stage.DONE:
        return states.WAITING
    if row.is_overtaken:
        return states.OVERTAKEN
    return row.coverage if row.outcome in UNASKED else row.outcome


@dataclass
class Offer:
    edit: NoteEdit
    rechecks: list[Recheck]
    """Those that the person may see, whatever has become of their gaps."""
    note: Note
    may_see_note: bool

    @property
    def path(self) -> str:
        return f"/admin/answered/?edit={self.edit.pk}"

    @property
    def note_name(self) -> str:
        if self.may_see_note:
            return str(self.note)
        return f"A note of the team “{self.note.team}”" if self.note.team else "A note that no team owns"

    @cached_property
    def rows(self) -> list[Recheck]:
        """Of the gaps that are still open, the answered first."""
        order = list(states.WORDINGS)
        rows = [row for row in self.rechecks if row.group.is_unfinished and row.stage != Recheck.Stage.LEFT]
        return sorted(rows, key=lambda row: (order.index(state_of(row)), -row.group.occurrence_count, row.pk))

    @cached_property
    def left(self) -> list[Recheck]:
        return [row for row in self.rechecks if row.group.is_unfinished and row.stage == Recheck.Stage.LEFT]

    @cached_property
    def tally(self) -> Counter[str]:
        return Counter(map(state_of, self.rows))

    @property
    def good(self) -> int:
        return sum(self.tally[state] for state in GOOD)

    @property
    def resolved(self) -> int:
        return sum(row.group.status == GapGroup.Status.RESOLVED for row in self.rechecks)

    @property
    def is_busy(self) -> bool:
        return bool(self.tally[states.WAITING])

    @property
    def was_asked(self) -> bool:
        return any(row.outcome not in UNASKED for row in self.rows)

    @property
    def over_limit(self) -> int:
        return sum(row.outcome == states.OVER_LIMIT and row.stage == Recheck.Stage.DONE for row in self.rows)

    @cached_property
    def worth_repeating(self) -> list[Recheck]:
        """Those that an agent hasn't answered, or that are out of date. The ones that have waited longest go first."""
        rows = [row for row in self.rows if state_of(row) not in (states.ANSWERED, states.WAITING)]
        return sorted(rows, key=lambda row: (row.checked_at, row.pk))

    @property
    def is_news(self) -> bool:
        """Until its answered gaps are resolved. One with none stays a while, as the agent may be behind the note."""
        is_recent = bool(self.edit.changed_at and timezone.now() - self.edit.changed_at < NEWS_FOR)
        is_untouched = all(row.group.is_unfinished for row in self.rechecks)
        return bool(self.good) or (is_recent and is_untouched)

    @property
    def headline(self) -> str:
        tally, total = self.tally, len(self.rows)
        answered, covers, down = tally[states.ANSWERED], tally[states.COVERS], tally[states.NO_REPLY]
        if not total and self.left:
            return f"{count(len(self.left), 'open gap')} not checked yet"
        if not (total or self.resolved):
            return "No open gap is left here"
        if self.is_busy:
            return f"Checking {count(total, 'open gap')}…"
        if self.resolved and not (self.good or down):
            return f"{count(self.resolved, 'gap')} resolved, {f'{total:,}' if total else 'none'} still open"
        parts = []
        if any(row.reply for row in self.rows):
            parts.append(f"{answered:,} of {total:,} {'is' if answered == 1 else 'are'} now answered")
            if covers:
                parts.append(f"the note now seems to cover {covers:,} more")
        elif covers or not down:
            parts.append(f"The note now seems to cover {covers:,} of {total:,}")
        if down:
            parts.append(
                f"could not ask the agent about {down:,}"
                if parts
                else f"Could not ask the agent about {down:,} of {total:,}"
            )
        return "; ".join(parts)


def offers_to(user: User, rechecks: QuerySet[Recheck]) -> list[Offer]:
    """Those with the most to resolve first. An edit whose note has gone offers nothing."""
    visible = rechecks & Recheck.objects.recent().visible_to(user)
    rows = list(visible.select_related("edit", "group", "agent").defer("group__resolution").order_by("edit", "pk"))
    if not rows:
        return []
    notes = (
        Note.objects.filter(path__in={row.edit.path for row in rows}).select_related("team").defer("parsed", "targets")
    )
    by_place = {(note.knowledge_base_id, note.path): note for note in notes}
    own = set(notes.visible_to(user).values_list("pk", flat=True))
    offers = [
        Offer(edit, list(its), note, note.pk in own)
        for edit, its in groupby(rows, key=lambda row: row.edit)
        if (note := by_place.get((edit.knowledge_base_id, edit.path)))
    ]
    return sorted(offers, key=lambda offer: (-offer.good, -offer.edit.noticed_at.timestamp(), offer.edit.pk))


def offer_of_note(note: Note, user: User) -> Offer | None:
    """Its `path` is the page of "4 of 8 are now answered"."""
    rechecks = Recheck.objects.filter(edit__knowledge_base=note.knowledge_base_id, edit__path=note.path)
    return next(iter(offers_to(user, rechecks)), None)


def offers_for_gap(group: GapGroup, user: User) -> list[Offer]:
    """Each holds only this gap's recheck."""
    return offers_to(user, Recheck.objects.filter(group=group, stage=Recheck.Stage.DONE))
