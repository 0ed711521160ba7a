"""“The notes don't answer this”, on a gap's page."""

from django import forms

from audit.fixes.denying import deny_answer, withdraw_denial
from kebivo.console.action_fields import NoteField
from kebivo.console.actions import Action


class DenyAnswer(Action):
    name = "deny"
    label = "The notes don't answer this"
    done = (
        "It is now listed as one to write, until the closest note changes. “Where to fix it” has a button to undo that."
    )

    note = NoteField()
    passage = forms.IntegerField(required=False)

    def run(self) -> None:
        deny_answer(self.item, by=self.user, seen=self.cleaned_data["passage"], comment=self.cleaned_data["note"])


class WithdrawDenial(Action):
    name = "undeny"
    label = "Undo"
    done = "Undone."

    note = NoteField()

    def run(self) -> None:
        withdraw_denial(self.item, by=self.user, comment=self.cleaned_data["note"])
