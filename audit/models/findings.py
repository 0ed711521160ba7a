from collections.abc import Collection, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, Self

from django.db import models
from django.utils import timezone
from django.utils.formats import date_format

from audit.findings.causes import MAX_CAUSE, convention_headline, lacking_fields
from audit.findings.headlines import QUOTE_NOBODY, SAYS_IT_ALL, headline_of, told_apart
from audit.findings.kinds import WRONG_ANSWER, in_plain_words
from audit.models.fixes import TEST_PREFIX
from kebivo.core.models import Team, User
from kebivo.core.models.work_items import WorkItem, WorkQuerySet, is_awake
from kebivo.lib.errors import Conflict
from kebivo.lib.text import one_line
from knowledge.models import KnowledgeBase

ONE_ROW = ("knowledge_base_id", "cause", "status", "is_noise", "is_in_backlog", "assignee_id", "snoozed_until")
"""Findings with a cause show as one where they agree in these."""


class FindingStatus(models.TextChoices):
    OPEN = "open"
    FIXED = "fixed"
    ACKNOWLEDGED = "acknowledged"
    UNCHECKED = "unchecked", "No longer checked"
    CONFIRMED = "confirmed", "Still correct"
    AGENT_RIGHT = "agent_right", "The agent was right"


class FindingQuerySet(WorkQuerySet["Finding"]):
    def of_teams(self, team_ids: Collection[int]) -> Self:
        return self.filter(models.Q(team__in=team_ids) | models.Q(other_team__in=team_ids))

    def pressing(self) -> Self:
        return self.filter(is_pressing())

    def listed(self) -> Self:
        return self.filter(is_listed())

    def in_backlog(self) -> Self:
        return self.listed().filter(is_in_backlog=True)

    def folded(self) -> Self:
        latest = self.exclude(cause="").order_by().values(*ONE_ROW).annotate(latest=models.Max("pk"))
        return self.filter(models.Q(cause="") | models.Q(pk__in=latest.values("latest")))

    def with_repeats(self, items: list["Finding"]) -> list["Finding"]:
        causes = {"", *(item.cause for item in items)}  # never empty, so a page always takes as many queries
        alike = self.exclude(cause="").filter(cause__in=causes).prefetch_related(None).order_by()
        rows: dict[tuple[Any, ...], dict[str | None, int]] = {}
        for *row, team, number in alike.values_list(*ONE_ROW, "team__name").annotate(models.Count("pk")):
            rows.setdefault(tuple(row), {})[team] = number
        for item in items:
            if by_team := rows.get(tuple(getattr(item, name) for name in ONE_ROW)):
                item.repeats, item.teams_of_repeats = sum(by_team.values()), sorted(filter(None, by_team))
        return items

    def waiting(self) -> Self:
        """A gap's failed nightly check reopens the gap, which then stands for both."""
        return self.pressing().exclude(code="behaviour_failed", details__test__regex=f"^{TEST_PREFIX}[^.]*$")

    def most_pressing(self, number: int) -> list["Finding"]:
        return self.with_repeats(list(self.folded().order_by("-weight", "-id")[:number]))


def is_pressing() -> models.Q:
    """It shows in the lights."""
    return is_listed() & models.Q(is_in_backlog=False)


def is_listed() -> models.Q:
    """Open, and neither noise nor snoozed."""
    return models.Q(status=FindingStatus.OPEN, is_noise=False) & is_awake()


class Finding(WorkItem):
    """One thing to fix, with every place where it shows."""

    Status = FindingStatus

    knowledge_base = models.ForeignKey(KnowledgeBase, models.CASCADE, related_name="findings", db_index=False)
    key = models.CharField(max_length=64)
    identity = models.CharField(max_length=64, blank=True, default="", db_default="")
    """Names its fault. Each team has its own finding about one missing note, so several may share it."""
    check_name = models.CharField("check", max_length=20)
    code = models.CharField("kind", max_length=40)
    message = models.TextField()
    places = models.JSONField(default=list)
    """Each has path, line, target, suggestion, agent and event_ids, where they apply."""
    paths = models.TextField(blank=True)
    """The places' paths, as `path_list` writes them."""
    agents = models.TextField(blank=True, default="", db_default="")
    """The agents that it is about, written in the same way."""
    details = models.JSONField(default=dict)
    team = models.ForeignKey(Team, models.SET_NULL, null=True, related_name="+")
    other_team = models.ForeignKey(Team, models.SET_NULL, null=True, related_name="+")
    """The other side of a conflict."""
    weight = models.PositiveIntegerField("importance", default=0)
    """Its place in the inbox. It follows from its kind, its places and the next two fields."""
    reach = models.PositiveIntegerField(default=0)
    """How much depends on it, such as the notes that link here."""
    is_in_demand = models.BooleanField(default=False)
    """Agents cite its note, or people ask about it."""
    status = models.CharField(max_length=20, choices=FindingStatus, default=FindingStatus.OPEN)
    is_noise = models.BooleanField(default=False)
    muted_faults = models.JSONField(default=list)
    """What it has shown while it was noise. Any other fault raises it again."""
    cause = models.CharField(max_length=MAX_CAUSE, blank=True, default="", db_default="")
    """Shared by findings that one fix or decision would settle."""
    is_in_backlog = models.BooleanField(default=False, db_default=False)
    accepted_at = models.DateTimeField(null=True)
    """The same for all that one press put into the backlog."""
    added_in = models.JSONField(default=dict)
    """For each note that joined it later, the id of that run."""
    has_come_back = models.BooleanField(default=False)
    is_told = models.BooleanField(default=False)
    is_other_team_told = models.BooleanField(default=False)
    run = models.ForeignKey("audit.Run", models.CASCADE, related_name="+")
    """The run that opened it, or opened it again."""
    first_seen_at = models.DateTimeField("first found")
    closed_at = models.DateTimeField(null=True)

    repeats = 1
    """How many findings it stands for in a list. `with_repeats` sets this and the next."""
    teams_of_repeats: Sequence[str] = ()

    UNDOABLE = (*WorkItem.UNDOABLE, "status", "is_noise", "closed_at")

    objects = FindingQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["knowledge_base", "key"], name="one_finding_per_identity")]
        indexes = [
            models.Index(fields=["status", "-weight", "-id"], name="findings_inbox"),
            models.Index(fields=["status", "is_in_backlog", "-weight", "-id"], name="findings_backlog_last"),
            models.Index(fields=["status", "cause"], condition=~models.Q(cause=""), name="findings_with_a_cause"),
        ]

    def __str__(self) -> str:
        """Its headline less what that quotes, since mail and chat outlive an erasure."""
        if self.stands_for_a_convention:
            return self.where
        is_named_by_question = self.details.get("test", "").startswith(TEST_PREFIX)
        message = self.message if self.code in QUOTE_NOBODY and not is_named_by_question else ""
        return headline_of(self.code, message, self.places, repeats=self.repeats)

    @cached_property
    def headline(self) -> str:
        """Its title in the console."""
        if self.stands_for_a_convention:
            return self.where
        question = self.details.get("question", "")
        return headline_of(self.code, self.message, self.places, question=question, repeats=self.repeats)

    @property
    def detail(self) -> str:
        """For under its headline in a list."""
        if self.code == "conflicting_notes":
            return self.where
        if self.code == WRONG_ANSWER and (sentence := self.details.get("note")):
            return f"{self.places[0]['path']} says “{one_line(sentence, 160)}”"
        return "" if self.code in SAYS_IT_ALL else one_line(self.wording, 160)

    @property
    def happened_at(self) -> datetime:
        said_at = self.details.get("said_at")
        return datetime.fromisoformat(said_at) if said_at else self.first_seen_at

    @classmethod
    def tell_apart(cls, items: Sequence["Finding"]) -> None:
        times = [date_format(timezone.localtime(item.happened_at), "j M, H:i") for item in items]
        headlines = told_apart([item.headline for item in items], times, [f"no. {item.pk}" for item in items])
        for item, headline in zip(items, headlines, strict=True):
            item.headline = headline

    @property
    def where(self) -> str:
        first = self.places[0]
        if self.stands_for_a_convention:
            return convention_headline(self.cause, self.repeats)
        if self.code == "conflicting_notes":
            return f"{first.get('path')} and {first.get('target')}"
        if self.repeats > 1:
            return f"{first.get('target') or first.get('agent')}, {self.repeats:,} times"
        if first.get("count", 1) > 1:
            return f"{first['path']}, {first['count']:,} times"
        if len(self.places) > 1:
            return f"{first.get('target')}, in {len(self.places):,} places"
        return str(first.get("path") or first.get("agent") or "the logs")

    @property
    def stands_for_a_convention(self) -> bool:
        return self.repeats > 1 and bool(lacking_fields(self.cause))

    @property
    def wording(self) -> str:
        if self.stands_for_a_convention:
            return "If that is no rule of yours, an administrator can change the knowledge base's “Required fields”."
        return in_plain_words(self.code, self.message)

    @property
    def is_waiting(self) -> bool:
        return self.status == FindingStatus.OPEN and not (self.is_noise or self.is_snoozed or self.is_in_backlog)

    @property
    def pressure(self) -> tuple[float, str]:
        why = one_line(self.wording, 140)
        return self.weight, f"Came back. {why}" if self.has_come_back else why

    def same_row(self) -> models.Q:
        """For one with a cause: itself and those that show as one with it."""
        return models.Q(**{name: getattr(self, name) for name in ONE_ROW})

    def log(self, what: str, *, by: User | None, text: str = "") -> None:
        self.history.create(actor=by, what=what[:100], text=text)

    def team_ids(self) -> list[int]:
        return list(dict.fromkeys(pk for pk in (self.team_id, self.other_team_id) if pk))

    def set_teams(self, team_ids: list[int]) -> None:
        teams = Team.objects.in_bulk(team_ids)
        self.team, self.other_team, *_ = [*(teams[pk] for pk in team_ids if pk in teams), None, None]
        self.save(update_fields=["team", "other_team"])

    def state(self) -> dict[str, Any]:
        """With its notes, since an undo can't reach those that have gone to another team's finding."""
        return super().state() | {"paths": self.paths}

    def put_back(self, state: dict[str, Any]) -> None:
        from audit.findings.owners import ABOUT_FILES, FileOwners

        is_handed_back = self.handed_to_id and not state["handed_to_id"] and self.code in ABOUT_FILES
        if is_handed_back and not FileOwners(self.knowledge_base_id).are(
            state["teams"], code=self.code, places=self.places
        ):
            raise Conflict("Its note has changed owner since, so it can't go back to that team.")
        super().put_back(state)


class FindingChange(models.Model):
    finding = models.ForeignKey(Finding, models.CASCADE, related_name="history")
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    what = models.CharField(max_length=100)
    text = models.TextField(blank=True)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["at", "id"]

    def __str__(self) -> str:
        return self.what
