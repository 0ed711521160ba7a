"""An owner's word that the notes don't answer a gap, which overrules Kebivo's verdict."""

from django.db import transaction
from django.db.models import QuerySet

from audit.fixes.gap_work import store_work_of
from audit.fixes.mending import mendings_of
from audit.fixes.suggesting import denial_holds, places_for, standing_of
from feedback.gaps.models import Denial, GapGroup
from kebivo.core.items.working import lock
from kebivo.core.models import User
from kebivo.lib.errors import Conflict, Refusal
from knowledge.models import knowledge_base_for, text_digest


def denials_of(group: GapGroup) -> QuerySet[Denial]:
    return Denial.objects.filter(wording__group=group, wording__is_lead=True).select_related("note")


def is_only_the_agents_team(group: GapGroup, user: User) -> bool:
    """They would lose the gap by saying so, and couldn't take it back."""
    if user.is_superuser or group.handed_to_id:
        return False
    teams = user.teams.all()
    return group.agent_shares().filter(team__in=teams).exists() and not group.routings().filter(team__in=teams).exists()


def deny_answer(group: GapGroup, *, by: User, seen: int | None = None, comment: str = "") -> None:
    """`seen` is the closest passage on the page that the person read."""
    with transaction.atomic():
        lock(group)
        if not group.is_unfinished:
            raise Conflict("It is no longer open.")
        if mendings_of({group: None})[group].is_answered:
            raise Conflict("The agent answers it by now. Read its reply first.")
        if is_only_the_agents_team(group, by):
            raise Refusal("Only the gap's owners can say that. Add a comment for them.")
        base, lead = knowledge_base_for(group.project_id), group.fingerprints.filter(is_lead=True).first()
        if not (base and lead and (places := places_for(group, base, standing := standing_of(group, base)))):
            raise Conflict("No note is close to it.")
        if denial_holds(denials_of(group).first(), places, standing.verdict):
            raise Conflict("That has been said already.")
        if seen not in (None, places[0].match.passage.pk):
            raise Conflict("The closest note has changed since you opened the page. Read it again first.")
        denials_of(group).delete()
        digests = [text_digest(place.match.note.content_id) for place in places]
        Denial.objects.create(wording=lead, note=places[0].match.note, digests=digests)
        group.log("Said that the notes don't answer it", by=by, text=comment)
    store_work_of(group)  # afterwards, since changing its teams locks the project before the gap


def withdraw_denial(group: GapGroup, *, by: User, comment: str = "") -> None:
    with transaction.atomic():
        lock(group)
        if not denials_of(group).delete()[0]:
            raise Conflict("It has been undone already.")
        group.log("Undid “The notes don't answer this”", by=by, text=comment)
    store_work_of(group)
