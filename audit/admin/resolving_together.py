"""Resolves the ticked gaps of an edit in one press. Each takes the path of its own page's Resolve."""

from typing import Any, NamedTuple

from django import forms
from django.db.models import Count

from audit.fixes.edits import states
from audit.fixes.edits.lines import Line
from audit.fixes.edits.offers import GOOD, Offer, state_of
from audit.fixes.prefilling import phrase_offered
from audit.models import Fix, Recheck
from feedback.gaps.admin.actions import Resolve
from feedback.gaps.models import Fingerprint
from kebivo.console.action_fields import STYLE, NoteField, TextField
from kebivo.console.actions import Data, ItemForm, perform
from kebivo.core.items.undo import Recorder
from kebivo.core.models import User
from kebivo.lib.errors import Refusal
from kebivo.lib.text import count

LONGEST_PHRASE = 200


class Row(NamedTuple):
    recheck: Recheck
    wording: states.Wording
    lines: list[Line]
    """Of the note, for those who may see it."""
    is_ticked: bool
    phrase: forms.BoundField | None
    other_wordings: int
    has_fix: bool


class ResolveTogether(ItemForm):
    """Its fields are named by gap, so that they outlast another edit of the note while the page is open."""

    item: Offer

    gap = forms.Field(required=False, widget=forms.MultipleHiddenInput)
    note = NoteField()
    keep = forms.BooleanField(required=False)

    def __init__(self, data: Data | None, item: Offer, user: User) -> None:
        super().__init__(data, item, user)
        self.initial["gap"] = [str(row.group_id) for row in item.rows if state_of(row) in GOOD]
        self.can_check = any(row.agent_id for row in item.rows)
        for row in item.rows:
            if row.agent_id:
                self.fields[_phrase_name(row)] = TextField(
                    called="phrase",
                    label="A right answer must contain",
                    max_length=LONGEST_PHRASE,
                    initial=phrase_offered(item, row),
                    widget=forms.TextInput(STYLE),
                )

    def rows(self) -> list[Row]:
        ticked, ids = self["gap"].value() or (), [row.group_id for row in self.item.rows]
        wordings = dict(Fingerprint.objects.filter(group__in=ids).values_list("group").annotate(Count("pk")))
        fixed = set(Fix.objects.filter(group__in=ids).values_list("group", flat=True))
        return [
            Row(
                recheck=row,
                wording=states.WORDINGS[state_of(row)],
                lines=list(map(Line._make, row.lines))
                if self.item.may_see_note and row.coverage != states.UNCOVERED
                else [],
                is_ticked=str(row.group_id) in ticked,
                phrase=self[_phrase_name(row)] if row.agent_id else None,
                other_wordings=wordings.get(row.group_id, 1) - 1,
                has_fix=row.group_id in fixed,
            )
            for row in self.item.rows
        ]

    def typed(self) -> dict[str, str]:
        """What a new check must not lose. The ticks are set afresh by its results."""
        return {name: self.data[name] for name in self.changed_data if name != "gap" and name in self.data}

    def run(self, recorder: Recorder) -> tuple[int, list[str]]:  # type: ignore[override]
        """How many were resolved, and why any were not. A mistake in the form resolves none."""
        self.refuse_if_invalid()
        if not (ticked := set(self.cleaned_data["gap"] or ())):
            raise Refusal("Tick the gaps to resolve.")
        presses = {row: self._fields_for(row) for row in self.item.rows if str(row.group_id) in ticked}
        done, refusals = 0, []
        if gone := len(ticked) - len(presses):
            refusals.append(f"{count(gone, 'gap')} had been closed or moved since you opened this page.")
        for row, fields in presses.items():
            try:
                perform(Resolve, row.group, self.user, fields, recorder=recorder)
                done += 1
            except Refusal as refusal:
                refusals.append(f"“{row.group}” is left unchanged. {refusal}")
        return done, refusals

    def _fields_for(self, row: Recheck) -> dict[str, Any]:
        data, path = self.cleaned_data, self.item.edit.path if self.item.may_see_note else ""
        fields = {"note": data["note"]}
        if data["keep"] and row.agent_id:
            if not (phrase := data[_phrase_name(row)]):
                raise Refusal(f"To check “{row.group}” every night, say what a right answer must contain.")
            fields |= {"fix_note": path, "must_contain": phrase, "agent": row.agent_id, "nightly": True}
        elif data["keep"] and path:
            fields["fix_note"] = path
        return fields


def _phrase_name(row: Recheck) -> str:
    return f"phrase-{row.group_id}"
