"""Deleting a team. All that it has goes to one other team, so nothing loses its owner or returns to an earlier one.

What a team has is read from the models' relations, so a new field is covered without a change here. A model that
keeps teams' ids as the values of a JSON mapping names that field in its `TEAM_MAPS`.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.db import transaction
from django.db.models import Exists, Model, OuterRef, QuerySet
from django.utils import timezone

from kebivo.core.models import Delivery, Destination, Team, User
from kebivo.core.models.work_items import work_queues
from kebivo.core.notifications.outbox import mailbox_of
from kebivo.lib.errors import Conflict, Refusal


def holdings(team: Team) -> dict[type[Model], int]:
    """How many rows of each kind name the team or its mailbox."""
    held: dict[type[Model], set[Any]] = {}
    for target in (team, *Destination.objects.filter(team=team)):
        for field, rows in _references(target):
            if field.model is not Delivery:
                holder, column = _holder(field)
                held.setdefault(holder, set()).update(rows.values_list(column, flat=True))
    for row, _ in _maps_naming(team):
        held.setdefault(type(row), set()).add(row.pk)
    for queue in work_queues():  # a rejection names no team, but follows its pipeline
        held.setdefault(queue.model, set()).update(queue.of_teams([team.pk]).values_list("pk", flat=True))
    counted = Counter({model: len(ids) for model, ids in held.items() if ids})
    return dict(counted.most_common())


@transaction.atomic
def delete_team(team: Team, *, successor: Team | None, by: User) -> None:
    """Its members stay, but don't join the successor. Only a team that has nothing needs none."""
    wanted = {each.pk for each in (team, successor) if each}
    if len(Team.objects.select_for_update().filter(pk__in=wanted)) < len(wanted):
        raise Conflict("One of the two teams has just been deleted.")
    if successor == team:
        raise Refusal("A team can't take over from itself.")
    if successor is not None:
        _announce_items(team, successor, by)
        _pass_on_mailbox(team, successor)
        _repoint(team, successor)
        for row, name in _maps_naming(team):
            renamed = {key: successor.pk if pk == team.pk else pk for key, pk in getattr(row, name).items()}
            type(row)._base_manager.filter(pk=row.pk).update(**{name: renamed})
    elif holdings(team):
        raise Refusal(f"Choose the team that takes over from {team}.")
    team.delete()


def _references(target: Model) -> Iterator[tuple[Any, QuerySet[Any]]]:
    """Each foreign key that can point at the target, with the rows where it does. Many-to-many tables count too."""
    own_parts = (Team.members.through, Destination)
    for relation in target._meta.get_fields(include_hidden=True):
        is_foreign_key = relation.auto_created and not relation.concrete and not relation.many_to_many
        if is_foreign_key and relation.related_model not in own_parts:
            field: Any = relation.remote_field
            yield field, field.model._base_manager.filter(**{field.name: target})


def _holder(field: Any) -> tuple[type[Model], str]:
    """The model that a row speaks for, and the column with that one's id: a gap, for a row of a gap's teams."""
    if holder := field.model._meta.auto_created:
        return holder, holder._meta.model_name
    return field.model, "pk"


def _maps_naming(team: Team) -> Iterator[tuple[Model, str]]:
    for model in apps.get_models():
        for name in getattr(model, "TEAM_MAPS", ()):
            for row in model._base_manager.only(name):
                if team.pk in getattr(row, name).values():
                    yield row, name


def _repoint(old: Model, new: Model) -> None:
    for field, rows in _references(old):
        for others in _unique_with(field):
            same = {name: OuterRef(name) for name in others}
            rows.filter(Exists(field.model._base_manager.filter(**{field.name: new}, **same))).delete()
        rows.update(**{field.name: new})


def _unique_with(field: Any) -> list[set[str]]:
    """The sets of other fields that are unique together with this one. Of two such twins, the successor's stays."""
    options = field.model._meta
    unique = [*options.unique_together, *(each.fields for each in options.total_unique_constraints)]
    if field.unique:
        unique.append((field.name,))
    return [set(names) - {field.name} for names in unique if field.name in names]


def _announce_items(team: Team, successor: Team, by: User) -> None:
    """What waits is news to the successor. `items.claims` ends the claims that the deletion makes void."""
    for queue in work_queues():
        items = queue.of_teams([team.pk])
        for item in items.waiting().only("pk"):
            item.log(f"Taken over by {successor}", by=by, text=f"The team {team} was deleted.")
        items.waiting().update(waiting_since=timezone.now(), is_by_hand=True)


def _pass_on_mailbox(team: Team, successor: Team) -> None:
    """Whatever mailed the team's members mails the successor's. The record of what was sent goes with the team."""
    if mailbox := Destination.objects.filter(team=team).first():
        mailbox.deliveries.exclude(status=Delivery.Status.PENDING).delete()
        if any(rows.exists() for _, rows in _references(mailbox)):
            _repoint(mailbox, mailbox_of(successor))
