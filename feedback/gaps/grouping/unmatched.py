"""Where a report goes that no rule matches.

Only a gap's first report is routed by its closest note. A later one goes where its wording went before, and a new
wording where the gap's lead did. So a gap gains no team by being asked again, and each part of a split has an owner.
"""

from collections import defaultdict
from uuid import UUID

from django.db.models import Q

from feedback.gaps.closest_notes import Decision, NoteOwners, Search
from feedback.gaps.models import GapGroup, GroupChange, PutOffRouting, Routing
from feedback.gaps.routing import Choice, Route, Router, as_rules_chose
from kebivo.core.models import Team


class Unmatched:
    def __init__(self, router: Router, search: Search | None, *, groups: list[GapGroup], digests: list[str]) -> None:
        """`search` is None where the project doesn't route by note. What was routed so before still stays."""
        self.search, self.owners = search, NoteOwners(router, search)
        self.choices: dict[str, set[Choice]] = defaultdict(set)
        self.leads: dict[UUID, str] = {}
        self.history: list[GroupChange] = []
        self.put_off: list[PutOffRouting] = []
        wanted = Q(wording__is_lead=True) | Q(wording__digest__in=set(digests))
        stored = Routing.objects.filter(wanted, wording__group__in=groups)
        columns = ("wording__group", "wording__digest", "wording__is_lead", *Choice._fields)
        for group_id, digest, is_lead, *choice in stored.values_list(*columns):
            self.choices[digest].add(Choice(*choice))
            if is_lead:
                self.leads[group_id] = digest

    def route(self, group: GapGroup, digest: str) -> Route | None:
        """None is the fallback. Call it before the report is counted."""
        if group.occurrence_count == 0:
            return self._route_new(group, digest) if self.search else None
        earlier = self.choices.get(digest) or self.choices.get(self.leads.get(group.pk, ""), set())
        if team_ids := {choice.team_id for choice in earlier if choice.by_note and choice.team_id}:
            return self.owners.route_to(team_ids)
        is_placed_by_rules = all(choice.by_rule for choice in earlier) and any(choice.team_id for choice in earlier)
        if is_placed_by_rules and self.search and self.search.knowledge_base.indexed_at:
            return as_rules_chose(earlier)
        return None

    def route_to(self, group: GapGroup, team: Team) -> Route:
        """For a report that one of the team's own people made."""
        route = self.owners.route_to([team.pk])
        if not group.handed_to_id:
            self.history.append(Decision("It was made in that team's spot check.", route, team.name).line_for(group))
        return route

    def remember(self, group: GapGroup, digest: str, route: Route) -> None:
        """For the batch's later reports."""
        self.choices[digest] |= route.choices
        if group.occurrence_count == 0:
            self.leads[group.pk] = digest

    def _route_new(self, group: GapGroup, digest: str) -> Route | None:
        decision = self.owners.decide(digest)
        self.history.append(decision.line_for(group))
        if decision.is_put_off:
            put_off = PutOffRouting(group=group, project_id=group.project_id, needs_model=decision.needs_model)
            self.put_off.append(put_off)
        return decision.route
