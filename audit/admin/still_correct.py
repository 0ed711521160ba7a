"""“Still correct”, on a note's page and on the finding that calls it stale."""

from typing import Any

from django import forms

from audit import confirming
from audit.models import Finding
from kebivo.console.actions import Action, Decision
from kebivo.console.panels import Panel, register_panel
from kebivo.core.items.undo import register_part
from knowledge.models import Note

DONE = "Marked as still correct. That holds until the note is due again, or its text changes."

register_part(Finding, "confirmation", confirming.CONFIRMATIONS)


class ConfirmStaleNote(Decision):
    name = "confirm"
    label = "Still correct"
    done = DONE

    seen = forms.CharField(required=False)

    @staticmethod
    def is_offered(item: Finding) -> bool:
        return item.code == confirming.STALE and item.status == Finding.Status.OPEN

    def run(self) -> None:
        seen, comment = self.cleaned_data["seen"], self.cleaned_data["note"]
        confirming.confirm_stale_note(self.item, by=self.user, seen=seen, comment=comment)


class ConfirmNote(Action):
    name = "confirm"
    label = "Still correct"
    done = DONE
    in_bulk = True

    seen = forms.CharField(required=False)

    def run(self) -> None:
        confirming.confirm_note(self.item, by=self.user, seen=self.cleaned_data["seen"])


class WithdrawConfirmation(Action):
    name = "unconfirm"
    label = "Take back “Still correct”"
    done = "Taken back."
    in_bulk = True

    def run(self) -> None:
        confirming.withdraw_confirmation(self.item, by=self.user)


@register_panel(Note)
class StillCorrectPanel(Panel):
    item: Note
    template = "audit/still_correct.html"
    order = 10
    actions = (ConfirmNote, WithdrawConfirmation)

    def context(self) -> dict[str, Any]:
        note = self.item
        earlier = note.knowledge_base.confirmations.filter(path=note.path).select_related("by").order_by("pk")
        return {
            "note": note,
            "confirmation": note.confirmation,
            "lapsed": None if note.confirmation else earlier.last(),
            "may_act": not self.user.is_read_only,
        }
