"""Makes the moves of a preview, and takes them back, a batch at a time. A batch commits whole, with its history."""

from collections import defaultdict
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from feedback.gaps.backlog.notices import tell_teams
from feedback.gaps.backlog.placing import Place, places_of, put
from feedback.gaps.backlog.previewing import owners_of
from feedback.gaps.backlog.reasons import Reason, Standing, target_of, teams_in
from feedback.gaps.backlog.standings import standings_of
from feedback.gaps.closest_notes import BY_WORDS, NoteOwners, notes_to_route_by
from feedback.gaps.locking import lock_project
from feedback.gaps.models import GapGroup, GroupChange, ReroutedGap, Rerouting
from feedback.gaps.routing import Choice, Route
from feedback.gaps.rules import router_of
from kebivo.core.bulk import update_rows
from kebivo.core.items.undo import what_happened
from kebivo.core.models import Destination, Team

BATCH_SIZE = 200
State, Outcome = Rerouting.State, ReroutedGap.Outcome


@transaction.atomic
def move_some(rerouting: Rerouting) -> None:
    if (rows := _lock_batch(rerouting, State.MOVING, Outcome.PLANNED)) is None:
        return
    project, groups = rerouting.project, [row.group for row in rows]
    router, notes = router_of(project), notes_to_route_by(project)
    owners = owners_of(notes, {row.note_path for row in rows}) if notes else None
    standings, earlier = standings_of(groups, router), places_of(groups)
    by_note, names = NoteOwners(router, None), _team_names()
    places, history = {}, []
    for row in rows:
        if change := _change_since_preview(row, standings[row.group_id], owners, project.fallback_team_id):
            row.outcome, row.reason = Outcome.CHANGED, change
            continue
        assert row.to_team is not None
        route = by_note.route_to([row.to_team]) if row.reason == Reason.NOTE else Route((router.fallback,), True)
        choices, place = router.with_listeners(route, row.group.event_type).choices, earlier[row.group_id]
        places[row.group] = Place(dict.fromkeys(place.choices, choices), place.told)
        row.outcome, row.before, row.moved_at = Outcome.MOVED, place.as_json(), timezone.now()
        history.append(_line_of_move(rerouting, row, names))
    put(places)
    GroupChange.objects.bulk_create(history)
    update_rows(rows, ["outcome", "reason", "before", "moved_at"])
    _count(rerouting, rows, ends_as=State.MOVED)
    if rerouting.state == State.MOVED:
        tell_teams(rerouting)


def _change_since_preview(
    row: ReroutedGap, standing: Standing, owners: dict[str, int | None] | None, fallback_id: int | None
) -> Reason | None:
    if standing.hold:
        return standing.hold
    if standing.team_ids != teams_in(row.from_teams):
        return Reason.OTHER_TEAM
    if owners is None:
        return Reason.TURNED_OFF
    if target_of(row.note_path, owners.get(row.note_path), fallback_id) != (row.to_team, row.reason):
        return Reason.OTHER_OWNER
    return None


def _line_of_move(rerouting: Rerouting, row: ReroutedGap, names: dict[int | None, str]) -> GroupChange:
    """It has no actor, as nobody has worked on this gap, and a later routing may move it again."""
    if row.reason == Reason.NOTE:
        why = f"{names[row.to_team]} owns the closest note."
    elif row.reason == Reason.NO_OWNER:
        why = "No team owns the closest note, so the fallback has it."
    else:
        why = "No note is close to it, so the fallback has it."
    text = f"{_who(rerouting)} routed the backlog again. It was with {_named(row, names)}. {why}"
    if rerouting.is_by_words:
        text = f"{text} {BY_WORDS}"
    what = f"Routed to {names[row.to_team]}"
    return GroupChange(group=row.group, kind=GroupChange.Kind.ROUTED, what=what, text=text, note_path=row.note_path)


@transaction.atomic
def undo_some(rerouting: Rerouting) -> None:
    if (rows := _lock_batch(rerouting, State.UNDOING, Outcome.MOVED)) is None:
        return
    groups = [row.group for row in rows]
    standings, present, since = standings_of(groups, router_of(rerouting.project)), places_of(groups), _since(rows)
    names, destination_ids = _team_names(), set(Destination.objects.values_list("pk", flat=True))
    places, history = {}, []
    for row in rows:
        earlier = Place.from_json(row.before or {})
        if refusal := _change_since_move(row, standings[row.group_id], since[row.group_id], set(names)):
            row.outcome, row.reason = Outcome.KEPT, refusal
            row.since = what_happened(since[row.group_id]) if since[row.group_id] else ""
            continue
        places[row.group] = _as_it_was(earlier, present[row.group_id], destination_ids)
        row.outcome, text = Outcome.UNDONE, f"{_who(rerouting)} undid the routing of the backlog."
        what = f"Routed back to {_named(row, names)}"[:200]
        history.append(GroupChange(group=row.group, kind=GroupChange.Kind.ROUTED, what=what, text=text))
    put(places)
    GroupChange.objects.bulk_create(history)
    update_rows(rows, ["outcome", "reason", "since"])
    _count(rerouting, rows, ends_as=State.UNDONE)


def _since(rows: list[ReroutedGap]) -> dict[UUID, list[str]]:
    """Each gap's history since its move. Later routing is left out, since its team shows whether that stands."""
    moved_at = {row.group_id: row.moved_at for row in rows if row.moved_at}
    lines = defaultdict(list)
    changes = GroupChange.objects.filter(group__in=moved_at).exclude(kind=GroupChange.Kind.ROUTED)
    for line in changes.only("group", "kind", "what", "at"):
        if line.kind != GroupChange.Kind.OPENED and line.at >= moved_at[line.group_id]:
            lines[line.group_id].append(str(line))
    return lines


def _change_since_move(
    row: ReroutedGap, standing: Standing, since: list[str], team_ids: set[int | None]
) -> Reason | None:
    if standing.hold in (Reason.CLOSED, Reason.WORKED_ON, Reason.BY_RULE):
        return standing.hold
    if standing.team_ids != {row.to_team}:
        return Reason.OTHER_TEAM
    if not teams_in(row.from_teams) <= team_ids:
        return Reason.TEAM_GONE
    return Reason.HISTORY if since else None


def _as_it_was(earlier: Place, present: Place, destination_ids: set[int]) -> Place:
    """A rewording that has joined since goes back with its gap. A destination that was deleted stays so."""

    def standing(choices: set[Choice]) -> set[Choice]:
        return {
            each if each.destination_id in destination_ids else each._replace(destination_id=None) for each in choices
        }

    choices = {pk: standing(earlier.choices.get(pk, earlier.all_choices)) for pk in present.choices}
    return Place(choices, earlier.told | present.told)


def _lock_batch(rerouting: Rerouting, state: str, outcome: str) -> list[ReroutedGap] | None:
    """None if another process has finished the step."""
    project = lock_project(rerouting.project_id)
    rerouting.refresh_from_db(from_queryset=Rerouting.objects.select_for_update(no_key=True))
    rerouting.project = project
    if rerouting.state != state:
        return None
    rows = list(rerouting.gaps.filter(outcome=outcome)[:BATCH_SIZE])
    # Locked before they are judged, as a person's press takes only the gap's lock.
    groups = GapGroup.objects.select_for_update(no_key=True).order_by("pk").in_bulk([row.group_id for row in rows])
    for row in rows:
        row.group = groups[row.group_id]
    return rows


def _count(rerouting: Rerouting, rows: list[ReroutedGap], *, ends_as: str) -> None:
    rerouting.done += len(rows)
    if len(rows) < BATCH_SIZE:
        rerouting.state = ends_as
    rerouting.save(update_fields=["done", "state"])


def _team_names() -> dict[int | None, str]:
    return dict(Team.objects.values_list("pk", "name"))


def _who(rerouting: Rerouting) -> str:
    return str(rerouting.by or "Ops")


def _named(row: ReroutedGap, names: dict[int | None, str]) -> str:
    return " and ".join(sorted(names[pk] for pk in teams_in(row.from_teams))) or "no team"
