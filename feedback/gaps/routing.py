"""Which teams own a report, and which destinations its rules name."""

from collections.abc import Collection, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True, kw_only=True)
class PlainRule:
    name: str
    tags: frozenset[str] = frozenset()
    match: str = "any"
    event_types: frozenset[str] = frozenset()
    team_id: int | None = None
    destination_ids: frozenset[int] = frozenset()
    notify: str = "new_groups"
    continues: bool = False

    def matches(self, tags: Collection[str], event_type: str) -> bool:
        if self.event_types and event_type not in self.event_types:
            return False
        if not self.tags:
            return True
        if self.match == "all":
            return self.tags.issubset(tags)
        return not self.tags.isdisjoint(tags)


class Choice(NamedTuple):
    """A team, and one of the destinations that its rule names."""

    team_id: int | None
    destination_id: int | None
    weekly: bool
    by_rule: bool


@dataclass(frozen=True)
class Route:
    rules: tuple[PlainRule, ...]
    is_fallback: bool

    @property
    def team_ids(self) -> set[int]:
        return {rule.team_id for rule in self.rules if rule.team_id is not None}

    @property
    def choices(self) -> set[Choice]:
        return {
            Choice(rule.team_id, destination_id, rule.notify == "weekly_digest", by_rule=not self.is_fallback)
            for rule in self.rules
            for destination_id in rule.destination_ids or [None]
        }

    def for_owners(self, team_ids: Collection[int]) -> "Route":
        """Without the rules of other teams, whose destinations must not hear of what those teams can't open."""
        rules = tuple(rule for rule in self.rules if rule.team_id is None or rule.team_id in team_ids)
        return Route(rules, self.is_fallback)

    def destination_ids(self, *modes: str) -> set[int]:
        return {each for rule in self.rules if rule.notify in modes for each in rule.destination_ids}

    @property
    def told_at_once(self) -> set[int]:
        """The destinations that don't wait for a weekly digest."""
        return self.destination_ids("new_groups", "every_report")

    def due_a_report(self, *, told: Set[int], is_unfinished: bool) -> set[int]:
        """The destinations whose rules ask for this report, where `told` have heard of its group before."""
        due = self.destination_ids("every_report")
        if is_unfinished:
            due |= self.destination_ids("new_groups") - told
        return due


@dataclass(frozen=True)
class Router:
    rules: Sequence[PlainRule]
    fallback: PlainRule

    def route(self, tags: Collection[str], event_type: str) -> Route:
        matched = []
        for rule in self.rules:
            if rule.matches(tags, event_type):
                matched.append(rule)
                if not rule.continues:
                    break
        return Route(tuple(matched) or (self.fallback,), is_fallback=not matched)
