"""Each person's own mail: what is new for their teams, as often as they chose, and one reminder of what is overdue.

It is read from the items themselves, so it tells only of what the person may see and what still needs them.
"""

from datetime import UTC, datetime, time, timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Max, Min, Q
from django.utils import timezone

from kebivo.core.items.priority import ranked
from kebivo.core.links import console_url
from kebivo.core.models import Destination, User
from kebivo.core.models.work_items import WorkQuerySet, work_queues
from kebivo.core.notifications.bursts import LONGEST_HOLD, QUIET
from kebivo.core.notifications.outbox import Notice, queue_notice
from kebivo.lib.text import count

SENT_AT = time(7, tzinfo=UTC)
SETTLED = timedelta(seconds=5)
"""An item's time is set a little before it commits."""
LISTED = 20
Queues = list[WorkQuerySet[Any]]


def last_sending(mail: str, now: datetime) -> datetime:
    """The latest moment at which daily or weekly mail was due."""
    moment = datetime.combine(now.astimezone(UTC).date(), SENT_AT)
    moment -= timedelta(days=moment > now)
    return moment - timedelta(days=moment.weekday() if mail == User.Mail.WEEKLY else 0)


def mail_people(now: datetime | None = None) -> None:
    """Someone who has never signed in has agreed to nothing, and gets none."""
    now = now or timezone.now()
    for user in User.objects.filter(is_active=True).exclude(last_login=None) if settings.EMAIL_HOST else ():
        _tell_news(user, now)
        if (user.reminded_at or user.created_at) < last_sending(User.Mail.DAILY, now):
            _remind(user, now)


def _waiting_for(user: User, after: datetime, until: datetime) -> Queues:
    queues = [queue.waiting().filter(waiting_since__gt=after, waiting_since__lte=until) for queue in work_queues()]
    teams = user.team_ids()
    if user.is_superuser:
        return [q.filter(Q(assignee=user) | Q(assignee=None, pk__in=q.of_teams(teams).values("pk"))) for q in queues]
    return [queue.of_teams(teams).filter(Q(assignee=user) | Q(assignee=None)) for queue in queues]


def _tell_news(user: User, now: datetime) -> None:
    since, until = user.told_until or user.last_login or now, now - SETTLED
    if user.mail != User.Mail.AT_ONCE and since >= last_sending(user.mail, until):
        if not user.told_until:
            User.objects.filter(pk=user.pk).update(told_until=since)
        return
    queues = _waiting_for(user, since, now)
    if user.mail == User.Mail.AT_ONCE:
        queues = [queue.untold(user) for queue in queues]
        spans = [queue.aggregate(a=Min("waiting_since"), b=Max("waiting_since")) for queue in queues]
        times = [moment for span in spans for moment in span.values() if moment]
        is_coming = times and now < min(max(times) + QUIET, min(times) + LONGEST_HOLD)
        if is_coming or (not times and user.told_until and now - since < timedelta(hours=1)):
            return
    queues = [queue.filter(waiting_since__lte=until) for queue in queues]
    _send(user, queues, key=f"news:{since.isoformat()}", words=("New", "new item"), told_until=max(since, until))


def _remind(user: User, now: datetime) -> None:
    overdue = timedelta(days=settings.OVERDUE_DAYS)
    since = user.reminded_at - overdue if user.reminded_at else datetime(2000, 1, 1, tzinfo=UTC)
    queues = _waiting_for(user, since, now - overdue) if overdue and not user.is_read_only else []
    _send(user, queues, key=f"overdue:{now:%Y-%m-%d}", words=("Overdue", "overdue item"), reminded_at=now)


@transaction.atomic
def _send(user: User, queues: Queues, *, key: str, words: tuple[str, str], **marks: datetime) -> None:
    User.objects.filter(pk=user.pk).update(**marks)
    if not (total := sum(queue.count() for queue in queues)):
        return
    needs = ranked((item for queue in queues for item in queue.most_pressing(LISTED)), user, LISTED)
    entries = [f"{need.kind.capitalize()}: {need.item}\n{need.why}\n{console_url(need.item)}" for need in needs]
    url, news = f"{settings.BASE_URL}/admin/", count(total, words[1])
    ending = f"All that needs you: {url}\nChoose how often you get mail: {url}me/"
    notice = Notice(
        key=key,
        subject=f"[{words[0]}] {needs[0].item if total == 1 else f'{news} in Kebivo'}",
        text="\n\n".join([f"You have {news}{', the most pressing first' * (total > 1)}:", *entries, ending]),
        url=url,
        payload={"event_type": "personal_mail"},
    )
    new = {"name": f"Mail for {user.email[:70]} (person {user.pk})", "type": Destination.Type.EMAIL}
    address = {"to": [user.email]}
    mailbox, _ = Destination.objects.update_or_create(person=user, defaults=address, create_defaults=new | address)
    queue_notice(notice, to=[mailbox])
