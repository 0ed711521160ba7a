"""The console's forms for topics, and the filter of the gaps list."""

from functools import cache
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.choices import CallableChoiceIterator

from feedback.gaps.models import EventType, GapGroup
from feedback.topics import changing
from feedback.topics.models import LONGEST_NAME, Renaming, Topic
from feedback.topics.names import names_for, topics_to_offer
from kebivo.console.access import person
from kebivo.console.action_fields import STYLE, RowField, TextField, row_field
from kebivo.console.actions import Action, Data, Decision
from kebivo.console.filters import MAX_CHOICES
from kebivo.core.models import User

MOST_OFFERED = 200


def _name_field(label: str) -> TextField:
    return TextField(called="name", label=label, max_length=LONGEST_NAME, widget=forms.TextInput(STYLE))


class Rename(Action):
    name = "rename"
    label = "Rename"
    done = "Renamed. The history has a button to undo it."

    topic_name = _name_field("A new name")

    def __init__(self, data: Data | None, item: Topic, user: User) -> None:
        super().__init__(data, item, user)
        self.initial = {"topic_name": getattr(item, "own_name", "")}

    def run(self) -> None:
        changing.rename_topic(self.item, self.cleaned_data["topic_name"], by=self.user)


class UndoRenaming(Action):
    name = "undo"
    label = "Undo"
    done = "Undone."
    is_main = False

    change = RowField(Renaming, refusal="Choose the change from the list.")

    def __init__(self, data: Data | None, item: Topic, user: User) -> None:
        super().__init__(data, item, user)
        row_field(self, "change").queryset = item.history.visible_to(user)

    def run(self) -> None:
        changing.undo_renaming(self.cleaned_data["change"], by=self.user)


class MoveToTopic(Decision):
    name = "move"
    label = "Move to another topic"
    done = "Moved. It stays there."
    is_main = False
    asks_first = True

    topic = RowField(Topic, label="Move it to", required=False, refusal="Choose the topic from the list.")
    topic_name = _name_field("Or name a topic")

    def __init__(self, data: Data | None, item: GapGroup | None, user: User) -> None:
        super().__init__(data, item, user)
        others = Q(project=item.project_id) & ~Q(pk__in=[item.topic_id] if item.topic_id else []) if item else Q()
        field = row_field(self, "topic")
        field.queryset = Topic.objects.visible_to(user) if self.is_bound else Topic.objects.none()
        # Only the widget's, so that a topic which has dropped off the list since is still taken.
        # Read when it is shown, and once, though a select asks for its choices twice.
        labels = cache(lambda: topics_to_offer(user, most=MOST_OFFERED, among=others))
        field.widget.choices = CallableChoiceIterator(lambda: [("", "Choose a topic"), *labels().items()])

    @staticmethod
    def is_offered(item: GapGroup) -> bool:
        return item.event_type == EventType.GAP

    def clean(self) -> None:
        if self.cleaned_data.get("topic") and self.cleaned_data.get("topic_name"):
            raise forms.ValidationError("Choose a topic or name one, but not both.")

    def run(self) -> None:
        data = self.cleaned_data
        changing.move_gap(self.item, data["topic"] or data["topic_name"], by=self.user, note=data["note"])


class TopicFilter(admin.SimpleListFilter):
    """Offers the person's largest topics. Any other topic's page links here."""

    title = parameter_name = "topic"

    def _chosen(self) -> UUID | None:
        """An old link leads to the topic that its own has become part of."""
        try:
            chosen = UUID(self.value()) if self.value() and self.value() != "none" else None
        except ValueError as error:
            raise IncorrectLookupParameters from error
        return chosen and (Topic.objects.filter(pk=chosen).values_list("joined_into", flat=True).first() or chosen)

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        user = person(request)
        names = topics_to_offer(user, most=MAX_CHOICES, among=Q())
        # The admin ignores a filter that offers nothing, which would show every row.
        if (chosen := self._chosen()) and self.value() not in names:
            names[str(self.value())] = names_for([chosen], user).get(chosen, "Another topic")
        if self.value() == "none":
            names["none"] = "No topic"
        return sorted(names.items(), key=lambda choice: choice[1].casefold())

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(topic=self._chosen()) if self.value() else queryset
