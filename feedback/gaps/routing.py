"""Which teams own a report, and which destinations its rules name."""

from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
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
    only_tells: bool = False
    """It has no tags and no team, in a project that routes by note. So it leaves open whose the report is."""
    by_note: bool = False
    """It also tells of what reaches its team by note."""

    def takes(self, event_type: str) -> bool:
        return not self.event_types or event_type in self.event_types

    def matches(self, tags: Collection[str], event_type: str) -> bool:
        if not self.takes(event_type):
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
    by_note: bool = False


@dataclass(frozen=True)
class Route:
    rules: tuple[PlainRule, ...]
    is_fallback: bool
    is_by_note: bool = False

    @property
    def is_by_rule(self) -> bool:
        return not (self.is_fallback or self.is_by_note)

    @property
    def team_ids(self) -> set[int]:
        return {rule.team_id for rule in self.rules if rule.team_id is not None}

    @property
    def choices(self) -> set[Choice]:
        return {
            Choice(rule.team_id, destination_id, rule.notify == "weekly_digest", self.is_by_rule, self.is_by_note)
            for rule in self.rules
            for destination_id in rule.destination_ids or [None]
        }

    def without_others_than(self, team_ids: Collection[int]) -> "Route":
        """Without the rules of other teams, whose destinations must not hear of what those teams can't open."""
        rules = tuple(rule for rule in self.rules if rule.team_id is None or rule.team_id in team_ids)
        return replace(self, rules=rules)

    def for_owners(self, team_ids: Collection[int]) -> "Route":
        """For a gap that these teams own already. A fallback with no team doesn't speak for them."""
        if self.is_fallback and team_ids and not self.team_ids:
            return replace(self, rules=tuple(rule for rule in self.rules if rule.only_tells))
        return self.without_others_than(team_ids)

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
        if all(rule.only_tells for rule in matched):
            return Route((*matched, self.fallback), is_fallback=True)
        return Route(tuple(matched), is_fallback=False)

    def with_listeners(self, route: Route, event_type: str) -> Route:
        """For a route that no rule chose: with the rules that ask to hear of it all the same."""
        listening = [rule for rule in self.route((), event_type).rules if rule.only_tells]
        if route.is_by_note:
            asking = (rule for rule in self.rules if rule.by_note and rule.takes(event_type))
            listening += [rule for rule in asking if rule.team_id in route.team_ids]
        return replace(route, rules=(*route.rules, *listening))

    def by_note(self, team_ids: Iterable[int], mailboxes: Mapping[int, int]) -> Route:
        """As by a rule that names the team and its members. The fallback's own team keeps its destinations too."""
        rules = []
        for team_id in sorted(team_ids):
            destination_ids = {mailboxes[team_id]} if team_id in mailboxes else set()
            if team_id == self.fallback.team_id:
                destination_ids |= self.fallback.destination_ids
            rules.append(PlainRule(name="Closest note", team_id=team_id, destination_ids=frozenset(destination_ids)))
        return Route(tuple(rules), is_fallback=False, is_by_note=True)


def as_rules_chose(choices: Iterable[Choice]) -> Route:
    """The way that rules sent a question before, for a report of it that none matches."""
    rules = (
        PlainRule(
            name="As before",
            team_id=choice.team_id,
            destination_ids=frozenset([choice.destination_id] if choice.destination_id else []),
            notify="weekly_digest" if choice.weekly else "new_groups",
        )
        for choice in choices
    )
    return Route(tuple(rules), is_fallback=False)
