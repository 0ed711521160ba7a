"""Each person's own mail: what is new for their teams, as often as they chose, and one reminder of what is overdue.

It is read from the items themselves, so it tells only of what the person may see and what still needs them.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from functools import cache
from typing import Any, Self

from django.conf import settings
from django.db import transaction
from django.db.models import Max, Min, Q
from django.utils import timezone

from kebivo.core.items.priority import ranked
from kebivo.core.links import console_url
from kebivo.core.models import Delivery, User, WorkItem
from kebivo.core.models.work_items import WorkQuerySet, work_queues
from kebivo.core.notifications.bursts import LONGEST_HOLD, QUIET
from kebivo.core.notifications.directory import shared_mail_by_address
from kebivo.core.notifications.notices import BaseNotice, Withdrawn, Wording, subjects_of
from kebivo.core.notifications.openings import weekly_openings
from kebivo.core.notifications.outbox import announce
from kebivo.core.notifications.privacy import UNLIMITED, Privacy
from kebivo.core.notifications.recipients import Audience
from kebivo.lib.text import count

SENT_AT = time(7, tzinfo=UTC)
SETTLED = timedelta(seconds=5)
"""An item's time is set a little before it commits."""
IDLE_MARK = timedelta(hours=1)
"""With no news, `told_until` moves on only this often, which spares a write on each pass."""
CLOCK_ERROR = timedelta(days=1)
"""A mark further ahead than this was made while the clock was wrong."""
LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)
LISTED = 20
Queues = list[WorkQuerySet[Any]]


def last_sending(mail: str, now: datetime) -> datetime:
    """The latest moment at which daily or weekly mail was due."""
    moment = datetime.combine(now.astimezone(UTC).date(), SENT_AT)
    if moment > now:
        moment -= timedelta(days=1)
    if mail == User.Mail.WEEKLY:
        moment -= timedelta(days=moment.weekday())
    return moment


def mail_people(now: datetime | None = None) -> None:
    """Someone who has never signed in has agreed to nothing, and gets none."""
    if not settings.EMAIL_HOST:
        return
    now = now or timezone.now()
    people = list(User.objects.filter(is_active=True).exclude(last_login=None).prefetch_related("teams"))
    _mend_marks(people, now)
    due = [user for user in people if _is_due(user, now)]
    newest = _newest_news(now)
    with_news = _with_news([user for user in due if _since(user) < newest], now)
    _mark_told([user for user in due if user not in with_news], newest, now)
    shared_mail = shared_mail_by_address() if with_news else {}
    for user in with_news:
        _tell_news(user, now, reached_by=shared_mail.get(user.email, set()))
    for user in people:
        if (user.reminded_at or user.created_at) < last_sending(User.Mail.DAILY, now):
            _remind(user, now)


def _mend_marks(people: list[User], now: datetime) -> None:
    for user in people:
        # The start is stored, or the next sign-in would move it, and skip what came before.
        marks = {} if user.told_until else {"told_until": user.last_login}
        for name in ("told_until", "reminded_at"):
            if (getattr(user, name) or now) > now + CLOCK_ERROR:
                marks[name] = now
        if marks:
            vars(user).update(marks)
            user.save(update_fields=list(marks))


def _since(user: User) -> datetime:
    assert user.told_until is not None
    return user.told_until


def _is_due(user: User, now: datetime) -> bool:
    return user.mail == User.Mail.AT_ONCE or _since(user) < last_sending(user.mail, now - SETTLED)


def _newest_news(now: datetime) -> datetime:
    dated = [queue.filter(waiting_since__lte=now).order_by("-waiting_since") for queue in work_queues()]
    return max(queue.values_list("waiting_since", flat=True).first() or LONG_AGO for queue in dated)


def _with_news(people: list[User], now: datetime) -> list[User]:
    """Those for whom something may be new. People of the same teams share one search."""

    @cache
    def has_news(team_ids: frozenset[int], since: datetime) -> bool:
        return any(queue.of_teams(team_ids).exists() for queue in _between(work_queues(), since, now))

    return [
        user
        for user in people
        if user.is_superuser or has_news(frozenset(team.pk for team in user.teams.all()), _since(user))
    ]


def _mark_told(people: list[User], newest: datetime, now: datetime) -> None:
    """For those with no news, in one statement."""
    stale = max(newest, now - IDLE_MARK)
    if ids := [user.pk for user in people if user.mail != User.Mail.AT_ONCE or _since(user) < stale]:
        User.objects.filter(pk__in=ids, told_until__lt=now - SETTLED).update(told_until=now - SETTLED)


def _waiting_for(user: User) -> Queues:
    """What is theirs to do. An administrator can be assigned any team's item."""
    teams, queues = user.team_ids(), [queue.waiting() for queue in work_queues()]
    if user.is_superuser:
        return [
            queue.filter(Q(assignee=user) | Q(assignee=None, pk__in=queue.of_teams(teams).values("pk")))
            for queue in queues
        ]
    return [queue.of_teams(teams).filter(Q(assignee=user) | Q(assignee=None)) for queue in queues]


def _between(queues: Queues, after: datetime, until: datetime) -> Queues:
    return [queue.filter(waiting_since__gt=after, waiting_since__lte=until) for queue in queues]


def _tell_news(user: User, now: datetime, *, reached_by: set[int]) -> None:
    """`reached_by` are the shared destinations that mail this person anyway."""
    since, until = _since(user), now - SETTLED
    queues = _waiting_for(user)
    if user.mail == User.Mail.AT_ONCE:
        queues = [queue.untold(reached_by) for queue in queues]
        if _should_wait(_between(queues, since, now), now):
            return
    with transaction.atomic():
        User.objects.filter(pk=user.pk).update(told_until=max(since, until))
        _queue_mail(user, _between(queues, since, until), label="New", occasion=f"news:{since.isoformat()}")


def _should_wait(news: Queues, now: datetime) -> bool:
    """While more keeps coming, so that a burst is one mail."""
    spans = [queue.aggregate(oldest=Min("waiting_since"), newest=Max("waiting_since")) for queue in news]
    times: list[datetime] = [moment for span in spans for moment in span.values() if moment]
    return bool(times) and now < min(max(times) + QUIET, min(times) + LONGEST_HOLD)


@transaction.atomic
def _remind(user: User, now: datetime) -> None:
    """Of what has become overdue since the last reminder, so each item is in only one."""
    User.objects.filter(pk=user.pk).update(reminded_at=now)
    overdue = timedelta(days=settings.OVERDUE_DAYS)
    if not overdue or user.is_read_only:
        return
    since = user.reminded_at - overdue if user.reminded_at else LONG_AGO
    queues = _between(_waiting_for(user), since, now - overdue)
    _queue_mail(user, queues, label="Overdue", occasion=f"overdue:{now:%Y-%m-%d}")


def _queue_mail(user: User, queues: Queues, *, label: str, occasion: str) -> None:
    if total := sum(queue.folded().count() for queue in queues):
        needs = ranked((item for queue in queues for item in queue.most_pressing(LISTED)), user, LISTED)
        announce(PersonalNotice(user, [need.item for need in needs], total, label, occasion))


@dataclass(frozen=True)
class PersonalNotice(BaseNotice):
    kind = "personal"

    user: User
    listed: list[WorkItem]
    total: int
    label: str
    """New, or Overdue."""
    occasion: str

    @classmethod
    def load(cls, delivery: Delivery) -> Self:
        user = delivery.destination.person
        assert user is not None  # deleting a person deletes their destination and its deliveries
        listed = [item for queue in _waiting_for(user) for item in queue.with_repeats(subjects_of(delivery, queue))]
        total = len(listed) + delivery.facts["unlisted"]
        if not total:
            raise Withdrawn("None of its items needs this person any more.")
        return cls(user, listed, total, delivery.facts["label"], delivery.key)

    def key(self) -> str:
        return self.occasion

    def about(self) -> list[WorkItem]:
        return self.listed

    def facts(self) -> dict[str, Any]:
        return {"label": self.label, "unlisted": self.total - len(self.listed)}

    def audience(self) -> Audience:
        return Audience(person_id=self.user.pk)

    def wording(self) -> Wording:
        return self.wording_within(UNLIMITED)

    def wording_within(self, privacy: Privacy) -> Wording:
        needs = ranked(self.listed, self.user, LISTED) if privacy.may_quote(from_conversation=True) else []
        entries = [f"{need.kind.capitalize()}: {need.item}\n{need.why}\n{console_url(need.item)}" for need in needs]
        url, news = f"{settings.BASE_URL}/admin/", count(self.total, f"{self.label.lower()} item")
        if self.total == 1 and needs:
            headline, opening = str(needs[0].item), f"You have {news}:"
        elif needs:
            headline, opening = f"{news} in Kebivo", f"You have {news}, the most pressing first:"
        else:
            headline, opening = f"{news} in Kebivo", f"You have {news}."
        ending = f"All that needs you: {url}\nChoose how often you get mail: {url}me/"
        return Wording(f"[{self.label}] {headline}", "\n\n".join([*self._figures(), opening, *entries, ending]), url)

    def _figures(self) -> list[str]:
        if self.user.mail != User.Mail.WEEKLY or self.label != "New":
            return []
        return weekly_openings(timezone.now(), team_ids=None if self.user.is_superuser else self.user.team_ids())

    def payload(self) -> dict[str, Any]:
        return {"event_type": "personal_mail"}


NOTICES = [PersonalNotice]
