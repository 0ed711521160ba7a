"""What a person can do to topics. The worker never takes any of it back."""

from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from feedback.gaps.models import MERGED, EventType, GapGroup
from feedback.topics.models import LONGEST_NAME, Renaming, Topic
from feedback.topics.names import topics_for
from feedback.topics.upkeep import mark_changed, reset_subject
from kebivo.core.items.undo import Part, register_part
from kebivo.core.items.working import lock
from kebivo.core.models import User
from kebivo.lib.errors import Conflict, Refusal
from kebivo.nlp.detectors.personal_data import masked


def _checked(name: str) -> str:
    name = " ".join(name.replace("\0", "").split())
    if len(name) > LONGEST_NAME:
        raise Refusal(f"The name may have at most {LONGEST_NAME} characters.")
    if masked(name) != name:
        raise Refusal("That name seems to hold personal data. Choose another.")
    return name


def _lock(topic: Topic) -> None:
    topic.refresh_from_db(from_queryset=Topic.objects.select_for_update(no_key=True))
    if topic.joined_into_id:
        raise Conflict("That topic has become part of another meanwhile, so nothing was changed.")


def _given_names(topic: Topic) -> dict[int | None, str]:
    """By team. The administrators' is under None."""
    return {None: topic.name if topic.is_named_by_hand else "", **dict(topic.team_names.values_list("team", "name"))}


def _named_for(topic: Topic, user: User) -> list[int | None]:
    """An owner names it for those of her teams that have to do with it."""
    if user.is_superuser:
        return [None]
    with_gaps = Q(pk__in=topic.gaps.filter(merged_into=None).values("teams"))
    return list(user.teams.filter(with_gaps | Q(pk__in=topic.team_names.values("team"))).values_list("pk", flat=True))


def _set_name(topic: Topic, team_id: int | None, name: str, *, by: User, at: datetime) -> None:
    earlier = _given_names(topic).get(team_id, "")
    topic.history.create(actor=by, team_id=team_id, name=name, earlier_name=earlier, at=at)
    if team_id is None:
        topic.name, topic.is_named_by_hand = name, bool(name)
    else:
        topic.team_names.filter(team=team_id).delete()  # a new row, as someone in two teams sees the latest
        if name:
            topic.team_names.create(team_id=team_id, name=name)
    topic.is_kept = True
    topic.save(update_fields=["name", "is_named_by_hand", "is_kept"])
    if team_id is None and not name:
        mark_changed(topic.pk)


@transaction.atomic
def rename_topic(topic: Topic, name: str, *, by: User) -> None:
    """An empty name removes the one that was given."""
    name = _checked(name)
    _lock(topic)
    given, now = _given_names(topic), timezone.now()
    if not (team_ids := [pk for pk in _named_for(topic, by) if given.get(pk, "") != name]):
        raise Refusal("It has that name already." if name else "Write the new name first.")
    for team_id in team_ids:
        _set_name(topic, team_id, name, by=by, at=now)


@transaction.atomic
def undo_renaming(renaming: Renaming, *, by: User) -> None:
    """Each of the person's teams for which that press named it gets its own earlier name back."""
    _lock(topic := renaming.topic)
    if renaming.team_id is None and not by.is_superuser:
        raise Refusal("Only an administrator can undo that. You can give it a name for your own team.")
    given, now = _given_names(topic), timezone.now()
    pressed = topic.history.undoable_by(by).filter(actor=renaming.actor_id, at=renaming.at)
    if renaming not in (changes := [each for each in pressed if given.get(each.team_id, "") == each.name]):
        raise Conflict("Its name has been changed again since.")
    for change in changes:
        _set_name(topic, change.team_id, change.earlier_name, by=by, at=now)


@transaction.atomic
def move_gap(gap: GapGroup, to: Topic | str, *, by: User, note: str = "") -> None:
    """`to` is a topic, or a name. Where the person has no topic of that name, it is a new one."""
    lock(gap)
    if gap.status == MERGED:
        raise Conflict("It has been merged into another gap meanwhile.")
    if gap.event_type != EventType.GAP:
        raise Refusal("A submitted correction has no topic.")
    topic = _topic_called(_checked(to), gap, by) if isinstance(to, str) else to
    if topic.project_id != gap.project_id:
        raise Refusal("That topic is another project's.")
    if topic.pk == gap.topic_id:
        raise Conflict("It is in that topic already.")
    _lock(topic)
    _put_in(gap, topic.pk)
    if isinstance(to, str):
        topic.refresh_from_db()
        _spread_name(topic, _checked(to), by)
    gap.log("Moved to another topic", by=by, text=note)  # unnamed, as the gap's next team may not see that name


def _topic_called(name: str, gap: GapGroup, by: User) -> Topic:
    if not name:
        raise Refusal("Choose a topic, or name a new one.")
    called = topics_for(by).filter(project=gap.project_id, shown_name__iexact=name)
    topic: Topic | None = called.order_by("-is_kept", "pk").first()
    return topic or Topic.objects.create(project_id=gap.project_id)


def _spread_name(topic: Topic, name: str, by: User) -> None:
    """The name that the person typed stays, for each of their teams there that has none."""
    given, now = _given_names(topic), timezone.now()
    for team_id in _named_for(topic, by):
        if not given.get(team_id) and given[None].casefold() != name.casefold():
            _set_name(topic, team_id, name, by=by, at=now)


def _put_in(gap: GapGroup, topic_id: UUID | None) -> None:
    """None is the topic in which Kebivo had put it."""
    left = gap.topic_id
    if not gap.is_topic_by_hand:
        gap.topic_before_move_id = left
    gap.topic_id, gap.is_topic_by_hand = topic_id or gap.topic_before_move_id, bool(topic_id)
    if not gap.subject:
        reset_subject(gap)
    gap.subject_fit = min(gap.subject_fit, 0)  # it was a name for the other topic
    gap.save(update_fields=["topic", "is_topic_by_hand", "topic_before_move", "subject", "subject_fit"])
    Topic.objects.filter(pk__in=[left, gap.topic_id]).update(is_kept=True)
    mark_changed(left, gap.topic_id)


def _chosen(gap: GapGroup) -> str | None:
    """Only a person's choice, so that what the worker does meanwhile stands in no undo's way."""
    return str(gap.topic_id) if gap.is_topic_by_hand else None


def _put_back(gap: GapGroup, chosen: str | None) -> None:
    if chosen != _chosen(gap):
        _put_in(gap, UUID(chosen) if chosen else None)


register_part(GapGroup, "topic", Part(_chosen, _put_back))
