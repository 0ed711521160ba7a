"""What an administrator or the command asks for, and the job that carries it out. With no person, `by` is None."""

import time
from collections.abc import Callable
from datetime import timedelta
from typing import TYPE_CHECKING

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from feedback.gaps.backlog.moving import move_some, undo_some
from feedback.gaps.backlog.previewing import NotReady, preview_some
from feedback.gaps.closest_notes import notes_to_route_by
from feedback.gaps.locking import lock_project
from feedback.gaps.models import ReroutedGap, Rerouting
from kebivo.core.jobs import leases
from kebivo.core.llm.embeddings import workers_model
from kebivo.core.models import Project, User
from kebivo.lib.errors import Conflict, Refusal
from knowledge.models import knowledge_base_for

if TYPE_CHECKING:
    from kebivo.nlp.embeddings import Model

TURN_SECONDS = 4
"""Short, since new reports wait for the same worker."""
WAIT = timedelta(seconds=10)
State, Outcome = Rerouting.State, ReroutedGap.Outcome
KEPT_FOR = {State.PREVIEWED: timedelta(days=2), State.MOVED: timedelta(days=30), State.UNDONE: timedelta(days=30)}


@transaction.atomic
def start_preview(project: Project, *, by: User | None) -> Rerouting:
    """While the project has one under way, that is the one."""
    _check_allowed(by)
    lock_project(project.pk)
    if knowledge_base_for(project.pk) is None:
        raise Refusal(f"{project} has no knowledge base, so it has no notes to route by.")
    if under_way := project.reroutings.filter(state=State.SEARCHING).first():
        return under_way
    _check_idle(project)
    return project.reroutings.create(by=by, total=project.gap_groups.unfinished().count())


@transaction.atomic
def start_moves(rerouting: Rerouting, *, by: User | None) -> None:
    project = _lock(rerouting, by)
    if rerouting.state == State.SEARCHING:
        raise Conflict("The preview isn't ready yet.")
    if rerouting.state != State.PREVIEWED:
        raise Conflict("These moves have been asked for already, so nothing more was done.")
    check_routes_by_note(project)
    _begin(rerouting, State.MOVING, Outcome.PLANNED, by=by, if_none="This preview has no gap to move.")


@transaction.atomic
def start_undo(rerouting: Rerouting, *, by: User | None) -> None:
    """It also stops moves that are under way."""
    _lock(rerouting, by)
    if rerouting.state in (State.UNDOING, State.UNDONE):
        raise Conflict("This has been undone already, so nothing more was done.")
    _begin(
        rerouting, State.UNDOING, Outcome.MOVED, by=by, if_none="No gap has been moved, so there is nothing to undo."
    )


@transaction.atomic
def discard_preview(rerouting: Rerouting, *, by: User | None) -> None:
    _lock(rerouting, by)
    if rerouting.state not in (State.SEARCHING, State.PREVIEWED):
        raise Conflict("Its moves have been asked for, so it is kept. You can undo them.")
    rerouting.delete()


def check_routes_by_note(project: Project) -> None:
    if notes_to_route_by(project) is None:
        raise Refusal(f"{project} doesn't route by note. Turn on route_by_note (“Route by note”) for it first.")


def _check_allowed(by: User | None) -> None:
    if by and not (by.is_superuser and by.is_active and not by.is_read_only):
        raise Refusal("Only an administrator can route the backlog again.")


def _check_idle(project: Project, *, but: Rerouting | None = None) -> None:
    if any(each != but for each in project.reroutings.filter(state__in=(State.MOVING, State.UNDOING))):
        raise Conflict(f"Gaps of {project} are being moved right now. Wait until that is done.")


def _lock(rerouting: Rerouting, by: User | None) -> Project:
    _check_allowed(by)
    project = lock_project(rerouting.project_id)
    try:
        rerouting.refresh_from_db(from_queryset=Rerouting.objects.select_for_update(no_key=True))
    except Rerouting.DoesNotExist as error:
        raise Conflict("This preview has been discarded.") from error
    return project


def _begin(rerouting: Rerouting, state: str, outcome: str, *, by: User | None, if_none: str) -> None:
    _check_idle(rerouting.project, but=rerouting)
    if not (total := rerouting.gaps.filter(outcome=outcome).count()):
        raise Conflict(if_none)
    rerouting.state, rerouting.by, rerouting.total, rerouting.done = state, by, total, 0
    rerouting.save(update_fields=["state", "by", "total", "done"])


def advance(rerouting: Rerouting, get_model: "Callable[[], Model | None]") -> bool:
    """One batch. Returns False if another process is at it, or it has been discarded. Raises NotReady."""
    with leases.lease(f"rerouting:{rerouting.pk}") as is_won:
        if not (is_won and (fresh := Rerouting.objects.select_related("project").filter(pk=rerouting.pk).first())):
            return False
        if fresh.state == State.SEARCHING:
            preview_some(fresh, get_model())
        elif fresh.state == State.MOVING:
            move_some(fresh)
        elif fresh.state == State.UNDOING:
            undo_some(fresh)
        return True


def due_reroutings() -> QuerySet[Rerouting]:
    return Rerouting.objects.filter(state__in=Rerouting.BUSY, next_try_at__lte=timezone.now())


def advance_all() -> None:
    deadline = time.monotonic() + TURN_SECONDS
    while time.monotonic() < deadline:
        advanced = [each for each in due_reroutings() if _try(each)]
        if not advanced:
            break


def _try(rerouting: Rerouting) -> bool:
    row = Rerouting.objects.filter(pk=rerouting.pk)
    try:
        return advance(rerouting, workers_model)
    except NotReady as cause:
        row.update(waits_because=str(cause), next_try_at=timezone.now() + WAIT)
        return False
    except Exception:
        row.update(next_try_at=timezone.now() + WAIT)  # so that it holds up no other project's
        raise


def drop_old_reroutings() -> None:
    """A project's latest stays."""
    later = Rerouting.objects.filter(project=OuterRef("project"), created_at__gt=OuterRef("created_at"))
    for state, kept_for in KEPT_FOR.items():
        Rerouting.objects.filter(Exists(later), state=state, created_at__lt=timezone.now() - kept_for).delete()
