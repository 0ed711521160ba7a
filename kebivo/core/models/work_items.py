"""What gaps, rejections and findings share: someone works on them."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any, ClassVar, Self, TypeVar

from django.apps import apps
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone

from kebivo.core.ids import new_id
from kebivo.core.models.people import Team, User

M = TypeVar("M", bound=models.Model)
NO_DATE = datetime(9000, 1, 1, tzinfo=UTC)
"""The end of a snooze that only more reports can end."""


def is_awake() -> models.Q:
    return ~models.Q(snoozed_until__gt=timezone.now())


class WorkQuerySet(models.QuerySet[M]):
    def of_teams(self, team_ids: Collection[int]) -> Self:
        raise NotImplementedError

    def waiting(self) -> Self:
        """Those that need a person now."""
        raise NotImplementedError

    def most_pressing(self, number: int) -> list[M]:
        """Candidates for the top of Home, read from an index."""
        raise NotImplementedError

    def listed(self) -> Self:
        """What its list opens with."""
        return self.waiting()

    def folded(self) -> Self:
        """Of items that one fix would mend, only the one that stands for all."""
        return self

    def with_repeats(self, items: list[M]) -> list[M]:
        """Lets each of these say how many it stands for."""
        return items

    def untold(self, destination_ids: Collection[int]) -> Self:
        """Those that are news to someone whom these destinations mail.

        By default an item is taken to have had its teams' mail, so only what a person did to it is.
        """
        return self.filter(is_by_hand=True)

    def visible_to(self, user: User) -> Self:
        return self if user.is_superuser else self.of_teams(user.team_ids())


class WorkItem(models.Model):
    assignee = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    handed_to = models.ForeignKey(Team, models.SET_NULL, null=True, blank=True, related_name="+", db_index=False)
    """The team that a person gave it to. No rule or audit changes that."""
    snoozed_until = models.DateTimeField(null=True, blank=True)
    waiting_since = models.DateTimeField(null=True, blank=True, db_index=True)
    """When it last became news to its people. Imported gaps are none."""

    is_by_hand = models.BooleanField(default=False)
    """It became news by an assignment, a hand-over or the end of a snooze."""

    UNDOABLE: ClassVar[tuple[str, ...]] = ("assignee_id", "handed_to_id", "snoozed_until")
    WAKING: ClassVar[tuple[str, ...]] = ("snoozed_until", "waiting_since", "is_by_hand")
    """The fields that `wake` sets."""

    class Meta:
        abstract = True

    @property
    def is_snoozed(self) -> bool:
        return bool(self.snoozed_until and self.snoozed_until > timezone.now())

    @property
    def is_waiting(self) -> bool:
        raise NotImplementedError

    @property
    def pressure(self) -> tuple[float, str]:
        """How pressing it is, on a scale where a leak of personal data is 95, and why in a few words."""
        raise NotImplementedError

    def wake(self) -> None:
        """End any snooze, and make it news from now on. The caller saves it."""
        self.snoozed_until = None
        self.waiting_since = timezone.now()
        self.is_by_hand = True

    def log(self, what: str, *, by: User | None, text: str = "") -> None:
        """Add a line to its history."""
        raise NotImplementedError

    def team_ids(self) -> list[int]:
        raise NotImplementedError

    def set_teams(self, team_ids: list[int]) -> None:
        raise NotImplementedError

    def state(self) -> dict[str, Any]:
        """All that an undo puts back."""
        return {name: getattr(self, name) for name in self.UNDOABLE} | {"teams": sorted(self.team_ids())}

    def put_back(self, state: dict[str, Any]) -> None:
        for name in self.UNDOABLE:
            field: Any = self._meta.get_field(name)
            setattr(self, name, field.to_python(state[name]))
        self.save()
        self.set_teams(state["teams"])


def work_queues() -> list[WorkQuerySet[Any]]:
    kinds = [model for model in apps.get_models() if issubclass(model, WorkItem) and not model._meta.proxy]
    return [model._default_manager.all() for model in kinds]  # type: ignore[misc]


class ExactEncoder(DjangoJSONEncoder):
    def default(self, o: Any) -> Any:
        return o.isoformat() if isinstance(o, datetime) else super().default(o)


class Undo(models.Model):
    """What one press of a button changed: for each item its model, its id, and its state before and after."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    label = models.CharField(max_length=100)
    steps = models.JSONField(encoder=ExactEncoder)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return self.label
