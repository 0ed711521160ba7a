"""What a gap's cards and its "Keep it fixed" share, each loaded once for a page."""

from functools import cached_property

from audit.fixes.asking import agents_for
from audit.fixes.edits.agents import agent_of
from audit.fixes.edits.offers import Offer, offers_for_gap
from audit.fixes.prefilling import Suggestion, suggestion_for
from audit.fixes.suggesting import (
    Place,
    Standing,
    places_for,
    standing_of,
)
from audit.models import Fix
from feedback.gaps.models import GapGroup
from kebivo.console.panels import Panel
from kebivo.core.blanking import REMOVED
from kebivo.core.models import Agent
from knowledge.models import KnowledgeBase, knowledge_base_for

NOTES_OFFERED = 300


class GapFacts(Panel):
    item: GapGroup

    @property
    def is_erased(self) -> bool:
        return self.item.question == REMOVED

    @cached_property
    def knowledge_base(self) -> KnowledgeBase | None:
        return knowledge_base_for(self.item.project_id)

    @cached_property
    def standing(self) -> Standing:
        return standing_of(self.item, self.knowledge_base) if self.knowledge_base else Standing()

    @cached_property
    def places(self) -> list[Place]:
        if self.knowledge_base is None or self.is_erased:
            return []
        return places_for(self.item, self.knowledge_base, self.standing)

    @cached_property
    def all_agents(self) -> list[Agent]:
        return list(Agent.objects.all())

    @cached_property
    def agents(self) -> list[Agent]:
        return [] if self.user.is_read_only else agents_for(self.item, self.user, self.all_agents)

    @cached_property
    def projects_agent(self) -> Agent | None:
        return agent_of(self.item, self.all_agents)

    @cached_property
    def offer(self) -> Offer | None:
        """Of the recent edit that did the most for it."""
        return next(iter(offers_for_gap(self.item, self.user)), None)

    @cached_property
    def suggestion(self) -> Suggestion:
        match = self.places[0].match if self.places else None
        closest = match.note if match and match.is_on_topic and self._may_see(match.note.team_id) else None
        return suggestion_for(self.item, self.offer, closest)

    @cached_property
    def fixes(self) -> list[Fix]:
        return list(
            Fix.objects.filter(group__in=self.item.shown_family_ids).select_related("agent", "group").order_by("pk")
        )

    @property
    def fix(self) -> Fix | None:
        """The gap's own."""
        return next((fix for fix in self.fixes if fix.group_id == self.item.pk), None)

    @cached_property
    def own_team_ids(self) -> list[int]:
        return self.user.team_ids()

    def note_paths(self) -> list[str]:
        """What the sub-form suggests, the closest notes first."""
        if self.knowledge_base is None:
            return []
        closest = [place.match.note.path for place in self.places if self._may_see(place.match.note.team_id)]
        others = self.knowledge_base.notes.visible_to(self.user).order_by("path").values_list("path", flat=True)
        return list(dict.fromkeys([*closest, *others[:NOTES_OFFERED]]))

    def _may_see(self, team_id: int | None) -> bool:
        return self.user.is_superuser or team_id in self.own_team_ids
