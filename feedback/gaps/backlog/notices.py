"""The one summary that each team gets when the backlog has been routed again."""

from dataclasses import dataclass
from typing import Any, Self

from django.conf import settings
from django.db.models import Q, QuerySet

from feedback.gaps.backlog.reasons import teams_in
from feedback.gaps.models import MOST_ASKED, GapGroup, ReroutedGap, Rerouting
from feedback.gaps.quoting import question_for
from kebivo.core.links import console_url
from kebivo.core.models import Delivery, Team
from kebivo.core.notifications.notices import BaseNotice, Withdrawn, Wording, subject_of, subjects_of
from kebivo.core.notifications.outbox import announce
from kebivo.core.notifications.privacy import UNLIMITED, Privacy
from kebivo.core.notifications.recipients import Audience
from kebivo.lib.text import count

LISTED = 10


def _moved(rerouting: Rerouting) -> QuerySet[ReroutedGap]:
    return rerouting.gaps.filter(outcome__in=(ReroutedGap.Outcome.MOVED, ReroutedGap.Outcome.KEPT))


def _gained(rerouting: Rerouting, team_id: int) -> QuerySet[GapGroup]:
    """Those that were moved, and that the team has open now."""
    return GapGroup.objects.filter(pk__in=_moved(rerouting).values("group")).unfinished().of_teams([team_id])


def _lost(rerouting: Rerouting, team_id: int) -> int:
    moved = _moved(rerouting)
    had_it = [each for each in moved.values_list("from_teams", flat=True).distinct() if team_id in teams_in(each)]
    return moved.filter(~Q(group__teams=team_id), from_teams__in=had_it).count()


@dataclass(frozen=True)
class BacklogNotice(BaseNotice):
    kind = "backlog"

    rerouting: Rerouting
    team_id: int
    listed: list[GapGroup]
    gained: int
    lost: int

    @classmethod
    def load(cls, delivery: Delivery) -> Self:
        rerouting = subject_of(delivery, Rerouting.objects.select_related("project"))
        team_id = delivery.destination.team_id
        assert team_id is not None  # it goes only to a team's members
        if rerouting.state != Rerouting.State.MOVED:
            raise Withdrawn("The moves have been undone.")
        gained = _gained(rerouting, team_id)
        notice = cls(rerouting, team_id, subjects_of(delivery, gained), gained.count(), _lost(rerouting, team_id))
        if not (notice.gained or notice.lost):
            raise Withdrawn("None of its gaps concerns this team any more.")
        return notice

    def key(self) -> str:
        return f"backlog:{self.rerouting.pk}"

    def about(self) -> list[Rerouting | GapGroup]:
        return [self.rerouting, *self.listed]

    def audience(self) -> Audience:
        return Audience(team_ids=frozenset([self.team_id]), falls_to_teams=True)

    def wording(self) -> Wording:
        return self.wording_within(UNLIMITED)

    def wording_within(self, privacy: Privacy) -> Wording:
        project, url = self.rerouting.project.name, f"{settings.BASE_URL}/admin/"
        parts = [f"The open gaps of {project} have been routed again, each to the team that owns its closest note."]
        if self.gained:
            parts.append(f"Your team now has {count(self.gained, 'more gap')}.")
        if self.lost:
            parts.append(f"{count(self.lost, 'gap')} went from your team to another.")
        if entries := [entry for group in self.listed if (entry := _entry(group, privacy))]:
            parts += ["The most asked of your new ones:", *entries]
        parts.append(f"All that needs you: {url}")
        news = f"{count(self.gained, 'gap')} for your team" if self.gained else f"{count(self.lost, 'gap')} passed on"
        return Wording(f"[Summary] {project} — {news}", "\n\n".join(parts), url)

    def payload(self) -> dict[str, Any]:
        return {"event_type": "backlog_routed"}


def _entry(group: GapGroup, privacy: Privacy) -> str:
    if not (question := question_for(group, privacy)):
        return ""
    return f"{privacy.quote(question, 200)}\nAsked {count(group.occurrence_count, 'time')}\n{console_url(group)}"


NOTICES = [BacklogNotice]


def tell_teams(rerouting: Rerouting) -> None:
    """Those that gained gaps, and those that lost some, who would otherwise only see them vanish."""
    pairs = _moved(rerouting).values_list("from_teams", "to_team").distinct()
    named = {pk for had_it, has_it in pairs for pk in (*teams_in(had_it), has_it)}
    for team_id in Team.objects.filter(pk__in=named).values_list("pk", flat=True):
        gained = _gained(rerouting, team_id)
        listed = list(gained.order_by(*MOST_ASKED)[:LISTED])
        announce(BacklogNotice(rerouting, team_id, listed, gained.count(), _lost(rerouting, team_id)))
