"""What a person can do to any gap, rejection or finding."""

from django import forms

from kebivo.console.action_fields import DayField, RowField, SeenField, row_field
from kebivo.console.actions import CONFLICT, Action, Data, Decision
from kebivo.core.items import working
from kebivo.core.models import Team, User, WorkItem


class WorkAction(Decision):
    """Its button is placed by console/working.html."""

    item: WorkItem
    is_main = False


class Claim(WorkAction):
    name = "claim"
    label = "Claim"
    done = "It is yours."

    @staticmethod
    def is_offered(item: WorkItem) -> bool:
        return not item.assignee_id

    def run(self) -> None:
        working.claim_item(self.item, by=self.user, note=self.cleaned_data["note"])


class Assign(WorkAction):
    name = "assign"
    label = "Assign"
    done = "Assigned."
    asks_first = True

    was = SeenField(required=False)
    person = RowField(
        User, label="Assign it to", required=False, empty_label="Nobody", refusal="Choose the person from the list."
    )

    def __init__(self, data: Data | None, item: WorkItem | None, user: User) -> None:
        super().__init__(data, item, user)
        if item is None:
            del self.fields["was"]
            team_ids = [team.pk for team in Team.objects.visible_to(user)]
        else:
            self.initial = {"was": item.assignee_id, "person": item.assignee_id}
            team_ids = item.team_ids()
        row_field(self, "person").queryset = working.people_for(team_ids)

    def clean_was(self) -> str:
        was: str = self.cleaned_data["was"]
        # Empty means that it was with nobody. In bulk it isn't sent, and nothing is compared.
        if "was" in self.data and was != str(self.item.assignee_id or ""):
            holder = self.item.assignee or "nobody"
            message = f"It has gone to {holder} since you opened it. Assign it again to change that."
            raise forms.ValidationError(message, code=CONFLICT)
        return was

    def run(self) -> None:
        working.assign_item(self.item, self.cleaned_data["person"], by=self.user, note=self.cleaned_data["note"])


class HandOver(WorkAction):
    name = "hand"
    label = "Hand to a team"
    done = "Handed over."
    asks_first = True

    team = RowField(Team, label="Hand it to", empty_label="Choose a team", refusal="Choose the team from the list.")

    def __init__(self, data: Data | None, item: WorkItem | None, user: User) -> None:
        super().__init__(data, item, user)
        row_field(self, "team").queryset = Team.objects.all()

    def run(self) -> None:
        working.hand_over(self.item, self.cleaned_data["team"], by=self.user, note=self.cleaned_data["note"])


class Snooze(WorkAction):
    name = "snooze"
    label = "Snooze"
    done = "Snoozed."
    asks_first = True

    day = DayField(label="Snooze it until", error_messages={"required": "Choose the day on which it comes back."})

    @staticmethod
    def is_offered(item: WorkItem) -> bool:
        return item.is_waiting

    def run(self) -> None:
        working.snooze_item(self.item, self.cleaned_data["day"], by=self.user, note=self.cleaned_data["note"])


class Wake(WorkAction):
    name = "wake"
    label = "End the snooze"
    done = "It is back."

    @staticmethod
    def is_offered(item: WorkItem) -> bool:
        return item.is_snoozed

    def run(self) -> None:
        working.wake_item(self.item, by=self.user, note=self.cleaned_data["note"])


class Comment(WorkAction):
    name = "comment"
    label = "Comment"
    done = "Your comment is added."
    can_undo = False
    asks_first = True

    def run(self) -> None:
        working.comment_on(self.item, by=self.user, note=self.cleaned_data["note"])


WORK_ACTIONS: list[type[Action]] = [Claim, Assign, HandOver, Snooze, Wake, Comment]
