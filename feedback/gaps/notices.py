"""What is told about a group: a report, and news of its fix."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

from django.db.models import Model

from feedback.gaps.models import EventType, GapGroup, GroupChange, Listener, Report
from feedback.gaps.quoting import is_found, may_quote_gap, question_for
from feedback.gaps.resembling import resolved_like
from feedback.gaps.routing import Router
from feedback.gaps.rules import router_of
from kebivo.core.links import console_url
from kebivo.core.models import Delivery, Project
from kebivo.core.notifications.notices import BaseNotice, Wording, subject_of
from kebivo.core.notifications.outbox import announce
from kebivo.core.notifications.privacy import UNLIMITED, Privacy, Text
from kebivo.core.notifications.recipients import Audience
from kebivo.lib.text import count, iso

FIX_NEWS = {
    "gap_fix_failed": ("Fix failed", "A resolved gap of {} is reopened, because the agent no longer answers it."),
    "gap_fix_flagged": ("Check a fix", "The fix of a resolved gap of {} may no longer hold."),
}


def destinations_of(group: GapGroup, router: Router) -> set[int]:
    """Who hears news of the group itself: where its reports went, and where its owners' rules lead its tags today."""
    today = router.route([tag.name for tag in group.tags.all()], group.event_type).for_owners(group.team_ids())
    return group.destination_ids(weekly=False) | today.told_at_once


def _resolved_for(delivery: Delivery, group: GapGroup, team_ids: Collection[int]) -> GapGroup | None:
    """One that all this gap's teams can open. Anyone may read a list or a channel, so it must be that gap's too."""
    among = GapGroup.objects.all()
    for team_id in team_ids:
        among = among.of_teams([team_id])
    resolved = resolved_like(group, among)
    if resolved and (delivery.destination.team_id or delivery.destination_id in resolved.destination_ids(weekly=False)):
        return resolved
    return None


@dataclass(frozen=True, kw_only=True)
class ReportNotice(BaseNotice):
    kind = "report"
    event_types = {each.value: each.label for each in EventType}
    key_names_one_event = True

    project: Project
    group: GapGroup
    report: Report
    times_asked: int
    came_back: bool
    earlier_fix: str
    destination_ids: frozenset[int]
    team_ids: frozenset[int]
    resembles: GapGroup | None = None
    """A resolved gap. It is looked for only when the notice is sent, as it depends on who reads it."""

    @classmethod
    def load(cls, delivery: Delivery) -> Self:
        """A report is routed once, when it arrives. What that decided is kept as its wording's routings."""
        report = subject_of(delivery, Report.objects.select_related("project", "group"))
        assert report.group is not None
        if delivery.facts["came_back"]:
            destination_ids = destinations_of(report.group, router_of(report.project))
        else:
            destination_ids = report.group.destination_ids(weekly=False)
        team_ids = frozenset(report.group.team_ids())
        return cls(
            project=report.project,
            group=report.group,
            report=report,
            destination_ids=frozenset(destination_ids),
            team_ids=team_ids,
            resembles=None if delivery.facts["came_back"] else _resolved_for(delivery, report.group, team_ids),
            **delivery.facts,
        )

    def key(self) -> str:
        return f"report:{self.report.pk}"

    def about(self) -> list[Report]:
        """Not the group: it quotes this report alone, and so outlasts the erasure of someone else's."""
        return [self.report]

    def facts(self) -> dict[str, Any]:
        return {"times_asked": self.times_asked, "came_back": self.came_back, "earlier_fix": self.earlier_fix}

    @property
    def goes_to_team(self) -> bool:
        """No rule speaks for a team that was handed the gap, and it must hear when its fix hasn't held."""
        return self.came_back and self.group.handed_to_id is not None

    def audience(self) -> Audience:
        return Audience(
            destination_ids=self.destination_ids,
            team_ids=self.team_ids,
            falls_to_teams=self.goes_to_team,
            is_handed_over=self.goes_to_team,
            can_wait=True,
        )

    def is_news(self) -> bool:
        return not self.came_back

    def wording(self) -> Wording:
        return self.wording_within(UNLIMITED)

    def wording_within(self, privacy: Privacy) -> Wording:
        report, asked = self.report, count(self.times_asked, "time")
        label = EventType.CORRECTION.label if report.event_type == EventType.CORRECTION else "Knowledge Gap"
        quotes = self._quotes(privacy)
        lines = [f"{name}: {privacy.quote(text, 1000)}" for name, text in quotes.items() if text]
        if is_found(report):
            lines.append(f"How it was found: {report.get_origin_display()}")
        if not quotes:
            headline = f"asked {asked}"
        elif privacy.text == Text.FULL:
            headline = " ".join(report.question.split())[:60]
        else:
            headline = privacy.quote(report.question, 60)
        return Wording(
            subject=f"[{label}] {self.project.name} — {headline}".rstrip(),
            text="\n".join([self._opening(), "", *lines, f"Asked: {asked}", *self._likeness(privacy)]),
            url=console_url(self.group),
        )

    def _likeness(self, privacy: Privacy) -> list[str]:
        """Not that gap's question, since erasing it wouldn't find this delivery."""
        if (resolved := self.resembles) is None:
            return []
        lines = ["", f"It resembles a gap that is resolved: {console_url(resolved)}"]
        if resolved.resolution and may_quote_gap(resolved, privacy):
            lines.append(f"That gap's fix: {privacy.quote(resolved.resolution, 1000)}")
        return lines

    def _opening(self) -> str:
        project = self.project.name
        if self.report.event_type == EventType.CORRECTION:
            opening = f"{EventType.CORRECTION.label} in {project}. Check it before you change anything."
        elif is_found(self.report):
            opening = f"Kebivo found a gap in a conversation with an agent of {project}."
        else:
            opening = f"An agent of {project} could not answer a question."
        return f"{opening} It had been resolved, and is now reopened." if self.came_back else opening

    def _quotes(self, privacy: Privacy) -> dict[str, str]:
        """Never the report's `turns`: the conversation is for the gap's page, which only its owners can open."""
        report = self.report
        if not privacy.may_quote(from_conversation=is_found(report)):
            return {}
        return {
            "Question": report.question,
            "Correction": report.correction,
            "Its source": report.source_reference,
            "Context": report.context,
            "The agent's answer": report.previous_answer,
            "The earlier fix": self.earlier_fix if self.earlier_fix and may_quote_gap(self.group, privacy) else "",
            "Tags": ", ".join(report.tags),
        }

    def payload(self) -> dict[str, Any]:
        report = self.report
        return {
            "event_id": str(report.pk),
            "group_id": str(self.group.pk),
            "event_type": report.event_type,
            "project": {"id": str(self.project.pk), "name": self.project.name},
            "feedback": {
                "question": report.question,
                "correction": report.correction or None,
                "context": report.context or None,
            },
            "tags": report.tags,
            "occurrence_count": self.times_asked,
            "created_at": iso(report.created_at),
            "test": False,
        }


@dataclass(frozen=True)
class FixNotice(BaseNotice):
    kind = "fix"
    event_types = {name: label for name, (label, _) in FIX_NEWS.items()}
    key_names_one_event = True

    change: GroupChange
    event_type: str

    @classmethod
    def load(cls, delivery: Delivery) -> Self:
        change = subject_of(delivery, GroupChange.objects.select_related("group__project"))
        return cls(change, delivery.facts["event_type"])

    def key(self) -> str:
        return f"fix:{self.change.pk}"

    def about(self) -> list[Model]:
        return [self.change, self.change.group]

    def facts(self) -> dict[str, Any]:
        return {"event_type": self.event_type}

    def audience(self) -> Audience:
        group = self.change.group
        return Audience(
            destination_ids=frozenset(destinations_of(group, router_of(group.project))),
            team_ids=frozenset(group.team_ids()),
            falls_to_teams=True,
            is_handed_over=group.handed_to_id is not None,
        )

    def wording(self) -> Wording:
        return self.wording_within(UNLIMITED)

    def wording_within(self, privacy: Privacy) -> Wording:
        group, project = self.change.group, self.change.group.project.name
        label, opening = FIX_NEWS[self.event_type]
        if question := question_for(group, privacy):
            headline, lines = privacy.quote(question, 60), [f"Question: {privacy.quote(question, 1000)}"]
        else:
            asked = count(group.survivor.occurrence_count, "time")
            headline, lines = f"asked {asked}", [f"Asked: {asked}"]
        if may_quote_gap(group, privacy):
            lines.append(self.change.text)
        return Wording(
            subject=f"[{label}] {project} — {headline}",
            text="\n".join([opening.format(project), "", *lines]),
            url=console_url(group),
        )

    def payload(self) -> dict[str, Any]:
        group = self.change.group
        return {
            "event_type": self.event_type,
            "group_id": str(group.pk),
            "project": {"id": str(group.project.pk), "name": group.project.name},
            "question": group.question,
            "cause": self.change.text,
            "url": console_url(group),
            "created_at": iso(self.change.at),
        }


NOTICES = [ReportNotice, FixNotice]


def tell_of_fix(change: GroupChange, event_type: str) -> None:
    tell_listeners(FixNotice(change, event_type), change.group)


def tell_listeners(notice: BaseNotice, group: GapGroup) -> None:
    """Whoever is told becomes a listener, so that people's own mail doesn't tell them again."""
    listeners = [Listener(group=group, destination_id=each.destination_id, weekly=False) for each in announce(notice)]
    Listener.objects.bulk_create(listeners, ignore_conflicts=True)
