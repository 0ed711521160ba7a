"""What the audit adds to a gap's page: where to fix it, asking again, and the nightly check."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any

from django import forms
from django.utils import timezone

from audit.admin.denying import DenyAnswer, WithdrawDenial
from audit.admin.gap_facts import GapFacts
from audit.admin.gap_steps import ERASED, Situation, step_for
from audit.admin.keeping_fixed import CHOOSE_AN_AGENT, KeepItFixed
from audit.briefs.links import brief_path
from audit.checks.behaviour import rotation
from audit.fixes.asking import agents_for, ask_again
from audit.fixes.denying import denials_of, is_only_the_agents_team
from audit.fixes.edits.offers import Offer
from audit.fixes.mending import Mending, latest_result, mendings_of
from audit.fixes.recording import fixes_of, stop_nightly_check
from audit.fixes.suggesting import CAUSES, cause_of, is_being_read, spot_of
from audit.fixes.wordings import wordings_of
from audit.models import Asking, Fix, TestResult
from audit.models.behaviour import FRESH_FOR
from feedback.coverage.gaps import MOST_GAPS, why_gaps_go_unjudged
from feedback.gaps.admin.actions import Resolve, SaveFix
from feedback.gaps.deleted_notes import deleted_notes
from feedback.gaps.models import GapGroup, GroupChange, Work
from feedback.gaps.models.work import WORK_FOR
from kebivo.console.action_fields import RowField, row_field
from kebivo.console.actions import Action, Data, data_for
from kebivo.console.panels import register_panel
from kebivo.console.steps import Step
from kebivo.core.models import Agent, Team, User
from knowledge.note_pages import place_path

WORDINGS_SHOWN = 20
DENIABLE = (None, "missed", "edited", "stale")
ASK_AGENT = "ask_agent"
ANSWERS_ARE_CURRENT_FOR = timedelta(days=1)


@dataclass(frozen=True)
class Check:
    fix: Fix
    result: TestResult | None
    """The latest of this check."""
    may_open: bool
    wordings: list[rotation.Wording]

    @property
    def verdict(self) -> str:
        outcome, wordings = (
            self.result.outcome if self.result else "",
            rotation.in_words(rotation.tally_of(self.wordings)),
        )
        if outcome == "error":
            return "it could not run"
        if outcome == "passed":
            return wordings or outcome
        return f"{outcome}, {wordings}" if wordings else outcome

    @property
    def tried(self) -> list[rotation.Wording]:
        """Those that don't pass come first."""
        tried = [each for each in self.wordings if each.state != rotation.UNTRIED]
        return sorted(tried, key=lambda each: each.state == rotation.PASSING)[:WORDINGS_SHOWN]

    @property
    def has_unproved(self) -> bool:
        return any(each.state == rotation.UNPROVED for each in self.wordings)

    @property
    def tone_of_passing(self) -> str:
        """Green only while the check runs."""
        result = self.result
        is_fresh = result and result.outcome != "error" and timezone.now() - result.run.started_at < FRESH_FOR
        return "passed" if is_fresh else ""


class AskAgain(Action):
    name = "ask"
    label = "Ask the agent again"
    done = "The agent is being asked. Its answers show here in a moment."

    agent = RowField(
        Agent,
        refusal=CHOOSE_AN_AGENT,
        widget=forms.Select({"class": "k-input k-narrow", "aria-label": "The agent to ask", "form": "decide"}),
    )

    def __init__(self, data: Data | None, item: GapGroup, user: User, *, agents: list[Agent] | None = None) -> None:
        """The panel passes the `agents` that it has loaded."""
        super().__init__(data, item, user)
        row_field(self, "agent").offer(agents_for(item, user) if agents is None else agents)

    @classmethod
    def is_in(cls, data: Data) -> bool:
        return ASK_AGENT in data

    def add_prefix(self, field_name: str) -> str:
        """The page sends it beside the fix's `agent`, so there it has another name. Alone, it may keep its own."""
        return field_name if self.is_bound and ASK_AGENT not in self.data else ASK_AGENT

    def run(self) -> None:
        ask_again(self.item, self.cleaned_data["agent"])


class StopChecking(Action):
    name = "stop"
    label = "Stop checking"
    done = "It is no longer checked every night."

    fix = RowField(Fix, required=False, refusal="That check is no longer this gap's.")

    def __init__(self, data: Data | None, item: GapGroup, user: User) -> None:
        super().__init__(data, item, user)
        row_field(self, "fix").queryset = fixes_of(item)

    def run(self) -> None:
        stop_nightly_check(self.item, by=self.user, fix=self.cleaned_data["fix"])


@register_panel(GapGroup)
class FixPanel(GapFacts):
    """One panel with two cards, because they and the sub-form need the same search, agents and fix."""

    template = "audit/fix.html"
    order = 10
    actions = [AskAgain, StopChecking, DenyAnswer, WithdrawDenial]
    subforms = {Resolve: KeepItFixed, SaveFix: KeepItFixed}

    @cached_property
    def checks(self) -> list[Check]:
        return [self._check(fix) for fix in self.fixes]

    def _check(self, fix: Fix) -> Check:
        result = latest_result(fix)
        may_open = result is not None and result.test.is_present and self._may_see(result.test.team_id)
        return Check(fix, result, may_open, wordings_of(fix) if fix.is_nightly and result else [])

    @cached_property
    def mending(self) -> Mending:
        results = [check.result for check in self.checks if check.fix.is_nightly]
        closest = self.places[0].match.note if self.places else None
        return mendings_of({self.item: closest}, {self.item.pk: results})[self.item]

    @cached_property
    def good_edit(self) -> Offer | None:
        """One that seems to have mended it, unless its nightly check has failed since."""
        offer = self.offer
        return offer if offer and offer.good and not self.mending.has_failed_since(offer.rows[0].checked_at) else None

    def context(self) -> dict[str, Any]:
        may_act = not self.user.is_read_only
        return {"where": self.where, "proof": self.proof, "offer": self.good_edit, "may_act": may_act}

    def _has_fresh_replies(self) -> bool:
        if not (self.proof and (asking := self.proof["asking"]) and self.proof["is_current"]):
            return False
        edited_at = self.good_edit.edit.changed_at if self.good_edit else None
        is_outdated = (edited_at and edited_at > asking.asked_at) or self.mending.has_failed_since(asking.asked_at)
        return not (is_outdated or all(answer.get("error") for answer in asking.answers))

    def next_step(self) -> Step | None:
        if not self.item.is_unfinished:
            return None
        if self.is_erased:
            return ERASED
        closest = self.places[0].match if self.places else None
        may_read = closest and closest.is_close and self._may_see(closest.note.team_id)
        situation = Situation(
            work=self.where["work"] if self.where else Work.LOOK,
            brief=brief_path([self.item.pk]),
            note=place_path(closest.note, closest.passage.line) if closest and may_read else "",
            may_ask=bool(self.agents),
            is_answered=self.mending.is_answered,
            has_replies=self._has_fresh_replies(),
            is_written=bool(self.good_edit or (self.where and self.where["is_edited"])),
            deleted_note=deleted_notes([self.item.pk], self.user).get(self.item.pk, ""),
        )
        return step_for(situation)

    @cached_property
    def where(self) -> dict[str, Any] | None:
        if (knowledge_base := self.knowledge_base) is None or self.is_erased:
            return None
        is_reading = is_being_read(knowledge_base)
        is_found = bool(self.places) and self.places[0].match.is_on_topic
        shown, named_teams = [], set()
        for match, findings in self.places:
            may_see = self._may_see(match.note.team_id)
            # Of another team's notes only the team is named, so its closest one says it all.
            if may_see or match.note.team_id not in named_teams:
                own = [finding for finding in findings if self._may_see(finding.team_id)]
                shown.append((match, own, may_see, spot_of(match, knowledge_base)))
            named_teams.add(match.note.team_id)
        is_answered, verdict = self.mending.is_answered, self.standing.verdict
        if is_reading and verdict == "uncovered":  # a guess, while some notes are unread
            verdict = ""
        cause = cause_of(self.item, self.places, verdict, self.mending, denials_of(self.item).first())
        may_deny = self.places and self.item.is_unfinished and not is_answered and cause in DENIABLE
        return {
            "cause": CAUSES[cause] if cause else None,
            "work": WORK_FOR.get(cause, Work.LOOK) if cause else Work.LOOK,
            "deniable": self.places[0].match
            if may_deny and not is_only_the_agents_team(self.item, self.user)
            else None,
            "is_denied": cause == "denied",
            "is_edited": cause == "edited",
            "tier": self.standing.tier if cause in ("missed", "edited", "uncovered") else "",
            "is_unknown": not (cause or is_answered) and self.item.is_unfinished,
            "why_unknown": self._why_unknown(),
            "most_gaps": MOST_GAPS,
            "is_reading": is_reading,
            "places": shown,
            "team": self._better_team() if is_found else None,
            "is_too_far": self._is_too_far_to_route_by(),
        }

    def _why_unknown(self) -> str:
        if self.standing.verdict == "covered" and self.mending.has_lost_its_note:
            return "One seems to, but the note that was closest has been deleted."
        return self.standing.cause or why_gaps_go_unjudged()

    def _is_too_far_to_route_by(self) -> bool:
        """Said only where the reader may wonder why the closest note's team doesn't have the gap."""
        if not (self.places and self.item.project.route_by_note) or self.places[0].match.is_close:
            return False
        return self._better_team() is not None

    def _better_team(self) -> Team | None:
        """The closest note's team, unless a rule or a person has chosen one."""
        if self.item.is_routed or self.item.handed_to_id:
            return None
        team = self.places[0].match.note.team
        return team if team and team.pk not in self.item.team_ids() else None

    @cached_property
    def proof(self) -> dict[str, Any] | None:
        asking = Asking.objects.filter(group=self.item).select_related("agent").first()
        if not (self.agents or asking or self.fixes):
            return None
        proof: dict[str, Any] = {"group": self.item, "asking": asking, "checks": self.checks}
        proof["leads"] = bool(asking or self.fixes)
        if self.agents:
            proof["form"] = AskAgain(data_for(AskAgain, self.data), self.item, self.user, agents=self.agents)
        if asking:
            came_back = self.item.history.filter(kind=GroupChange.Kind.REOPENED, actor=None, at__gt=asking.asked_at)
            proof["is_overtaken"] = self.item.last_seen_at > asking.asked_at or came_back.exists()
            is_recent = timezone.now() - asking.asked_at < ANSWERS_ARE_CURRENT_FOR
            proof["is_current"] = is_recent and not proof["is_overtaken"]
        return proof
