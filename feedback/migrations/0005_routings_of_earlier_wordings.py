"""Earlier releases kept teams and listeners for a whole gap. Each of its wordings is given those."""

from collections import defaultdict
from typing import Any

from django.db import migrations
from django.utils import timezone

from feedback.gaps.grouping.fingerprints import VERSION, fingerprint, first_fingerprint


def _teams_by_destination(apps: Any) -> dict[tuple[Any, Any], set[int | None]]:
    """For each project and destination, the teams of the rules that name it."""
    named = defaultdict(set)
    for project, destination, team in apps.get_model("feedback", "Rule").objects.values_list("project", "to", "team"):
        named[project, destination].add(team)
    fallbacks = apps.get_model("core", "Project").objects.values_list("pk", "fallback_to", "fallback_team")
    for project, destination, team in fallbacks:
        named[project, destination].add(team)
    return named


def _among(chosen_for: set[int | None], owners: set[int | None]) -> set[int | None]:
    """Today's rules may name other teams than they did then, and those must not become the gap's."""
    if still := chosen_for & {None, *owners}:
        return still
    return owners or {None}


def _choices_by_group(apps: Any) -> dict[Any, set[tuple[int | None, int | None, bool]]]:
    """For each gap, its (team, destination, weekly)."""
    GapGroup, named = apps.get_model("feedback", "GapGroup"), _teams_by_destination(apps)
    teams = defaultdict(set)
    for group, team in GapGroup.teams.through.objects.values_list("gapgroup", "team").iterator():
        teams[group].add(team)
    choices = defaultdict(set, {group: {(team, None, False) for team in ids} for group, ids in teams.items()})
    columns = ("group", "group__project", "group__handed_to", "destination", "weekly")
    listeners = apps.get_model("feedback", "Listener").objects.values_list(*columns)
    for group, project, handed_to, destination, weekly in listeners.iterator():
        chosen_for = named[project, destination]
        if not handed_to:
            chosen_for = _among(chosen_for, teams[group])
        choices[group].update((team, destination, weekly) for team in chosen_for)
    return choices


def give_wordings_routings(apps: Any, schema_editor: Any) -> None:
    Routing, choices = apps.get_model("feedback", "Routing"), _choices_by_group(apps)
    came_from: dict[int, Any] = {}
    gained = defaultdict(set)
    merges = apps.get_model("feedback", "GroupChange").objects.filter(kind="merged", undo__isnull=False)
    for group, other, undo in merges.order_by("-at").values_list("group", "other", "undo"):
        came_from.update((pk, other) for pk, _, _ in undo["wordings"])
        gained[group].update(undo.get("teams", ()))
    rows = []
    wordings = apps.get_model("feedback", "Fingerprint").objects.values_list("pk", "group", "group__is_routed")
    for pk, group, is_routed in wordings.iterator():
        first = came_from.get(pk, group)
        own = {choice for choice in choices[first] if choice[0] not in gained[first]}
        for team, destination, weekly in own or choices[first]:
            rows.append(
                Routing(wording_id=pk, team_id=team, destination_id=destination, weekly=weekly, by_rule=is_routed)
            )
        if len(rows) >= 5_000:
            Routing.objects.bulk_create(rows)
            rows = []
    Routing.objects.bulk_create(rows)
    _drop_other_teams_digests(apps)


def _drop_other_teams_digests(apps: Any) -> None:
    Listener, Routing = apps.get_model("feedback", "Listener"), apps.get_model("feedback", "Routing")
    for listener in Listener.objects.filter(weekly=True, group__handed_to__isnull=False).select_related("group"):
        routings = Routing.objects.filter(wording__group=listener.group, destination=listener.destination_id)
        if {None, listener.group.handed_to_id}.isdisjoint(routings.values_list("team", flat=True)):
            listener.delete()


def date_split_gaps(apps: Any, schema_editor: Any) -> None:
    """One that was split off a snoozed gap took the snooze's end for the time at which it became news."""
    now = timezone.now()
    apps.get_model("feedback", "GapGroup").objects.filter(snoozed_until=None, waiting_since__gt=now).update(
        waiting_since=now
    )


def renew_digests(apps: Any, schema_editor: Any) -> None:
    """So that a stored question is also found when it is typed on another keyboard."""
    wordings = apps.get_model("feedback", "Fingerprint").objects
    columns = ("pk", "project", "group__event_type", "question", "digest")
    renewed = [
        (pk, project, fingerprint(event_type, question))
        for pk, project, event_type, question, digest in wordings.order_by("pk").values_list(*columns).iterator()
        if not question.isascii() and digest == first_fingerprint(event_type, question)
    ]
    for pk, project, digest in renewed:
        if not wordings.filter(project=project, version__in=(1, VERSION), digest=digest).exists():
            wordings.filter(pk=pk).update(version=VERSION, digest=digest)


class Migration(migrations.Migration):
    dependencies = [("feedback", "0004_routings")]

    operations = [
        migrations.RunPython(give_wordings_routings, migrations.RunPython.noop),
        migrations.RunPython(date_split_gaps, migrations.RunPython.noop),
        migrations.RunPython(renew_digests, migrations.RunPython.noop),
    ]
