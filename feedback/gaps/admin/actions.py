"""What an owner can do to a gap."""

from django import forms
from django.db.models import QuerySet

from feedback.gaps import merging, status
from feedback.gaps.models import UNFINISHED, GapGroup, GroupChange
from feedback.topics.actions import MoveToTopic
from kebivo.console.action_fields import STYLE, DayField, RowField, row_field
from kebivo.console.actions import Action, Data, Decision, OpensNext
from kebivo.console.work_actions import Snooze
from kebivo.core.models import User

MOST_TIMES = 999_999_999
"""Added to a gap's count, it still fits the column."""


def is_unfinished(group: GapGroup) -> bool:
    return group.status in UNFINISHED


class Resolve(Decision):
    name = "resolve"
    label = "Resolve"
    done = "Resolved. If it is asked again, it reopens."

    @staticmethod
    def is_offered(item: GapGroup) -> bool:
        return is_unfinished(item)

    def run(self) -> None:
        status.resolve_group(self.item, by=self.user, note=self.cleaned_data["note"])


class ResolveAndOpenNext(OpensNext, Resolve):
    label = "Resolve and open the next"


class SaveFix(Decision):
    """Its button stands with the fields that the audit adds."""

    name = "keep"
    label = "Save the fix"
    done = "The fix is saved."
    in_bulk = False
    is_main = False

    @staticmethod
    def is_offered(item: GapGroup) -> bool:
        return item.status == GapGroup.Status.RESOLVED

    def run(self) -> None:
        status.amend_resolution(self.item, by=self.user, note=self.cleaned_data["note"])


class Start(Decision):
    name = "start"
    label = "Mark in progress"
    done = "In progress."

    @staticmethod
    def is_offered(item: GapGroup) -> bool:
        return item.status == GapGroup.Status.OPEN

    def run(self) -> None:
        status.start_group(self.item, by=self.user, note=self.cleaned_data["note"])


class Dismiss(Decision):
    name = "dismiss"
    label = "Dismiss"
    done = "Dismissed. Repeats are still counted."

    @staticmethod
    def is_offered(item: GapGroup) -> bool:
        return is_unfinished(item)

    def run(self) -> None:
        status.dismiss_group(self.item, by=self.user, note=self.cleaned_data["note"])


class Reopen(Decision):
    name = "reopen"
    label = "Reopen"
    done = "Reopened."

    @staticmethod
    def is_offered(item: GapGroup) -> bool:
        return not is_unfinished(item)

    def run(self) -> None:
        status.reopen_group(self.item, by=self.user, note=self.cleaned_data["note"])


class SnoozeGap(Snooze):
    item: GapGroup

    day = DayField(label="Snooze it until", required=False)
    times = forms.IntegerField(
        label="Or until it is asked this many more times",
        required=False,
        min_value=1,
        max_value=MOST_TIMES,
        widget=forms.NumberInput(STYLE),
        error_messages=dict.fromkeys(
            ["invalid", "min_value", "max_value"], "The times must be a whole number, 1 or more."
        ),
    )

    def clean(self) -> None:
        if not (self.errors or self.cleaned_data["day"] or self.cleaned_data["times"]):
            raise forms.ValidationError("Choose a day, or how many more times it must be asked.")

    def run(self) -> None:
        data = self.cleaned_data
        status.snooze_group(self.item, until=data["day"], times=data["times"], by=self.user, note=data["note"])


class Merge(Action):
    name = "merge"
    label = "Merge"
    done = "Merged. The history has a button to undo it."
    is_main = False

    gap = RowField(GapGroup, refusal="That gap is no longer there.")

    def __init__(self, data: Data | None, item: GapGroup, user: User) -> None:
        super().__init__(data, item, user)
        if self.is_bound:  # the page lists only the similar gaps, so it needs no queryset to be shown
            row_field(self, "gap").queryset = GapGroup.objects.visible_to(user)

    def run(self) -> None:
        merging.merge_groups(self.cleaned_data["gap"], into=self.item, by=self.user)


class MergeTicked(Action):
    """Used once for all the ticked gaps, which together are its item."""

    item: QuerySet[GapGroup]
    name = "merge"
    label = "Merge into one"
    done = "Merged. The history has buttons to undo it."

    def run(self) -> GapGroup:
        return merging.merge_into_most_asked(self.item, by=self.user)


class Split(Action):
    name = "split"
    label = "Split"
    done = (
        "They are a gap of their own now, with the team that they were meant for. The history has a button to undo it."
    )
    is_main = False

    wording = forms.TypedMultipleChoiceField(
        coerce=int,
        required=False,
        error_messages={"invalid_choice": "Tick the wordings that ask something else, and leave at least one here."},
    )

    def __init__(self, data: Data | None, item: GapGroup, user: User) -> None:
        super().__init__(data, item, user)
        field = self.fields["wording"]
        if self.is_bound and isinstance(field, forms.ChoiceField):
            field.choices = list(item.fingerprints.values_list("pk", "question"))

    def run(self) -> None:
        merging.split_group(self.item, self.cleaned_data["wording"], by=self.user)


class UndoRegrouping(Action):
    name = "undo"
    label = "Undo"
    done = "Undone."
    is_main = False

    change = RowField(GroupChange, refusal="Choose the change from the list.")

    def __init__(self, data: Data | None, item: GapGroup, user: User) -> None:
        super().__init__(data, item, user)
        row_field(self, "change").queryset = item.history.all()

    def run(self) -> None:
        merging.undo_regrouping(self.cleaned_data["change"], by=self.user)


GAP_ACTIONS: list[type[Action]] = [
    Resolve,
    ResolveAndOpenNext,
    SaveFix,
    Start,
    Dismiss,
    Reopen,
    SnoozeGap,
    MoveToTopic,
    Merge,
    Split,
    UndoRegrouping,
]
