"""Which teams own a report, and which destinations hear of it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass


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
        return self.tags.issubset(tags) if self.match == "all" or not self.tags else not self.tags.isdisjoint(tags)


@dataclass(frozen=True)
class Route:
    rules: tuple[PlainRule, ...]
    is_fallback: bool

    @property
    def team_ids(self) -> set[int]:
        return {rule.team_id for rule in self.rules if rule.team_id is not None}

    def destination_ids(self, *modes: str) -> set[int]:
        return {each for rule in self.rules if rule.notify in modes for each in rule.destination_ids}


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
