"""What the audit adds to a gap's page: where to fix it, asking again, and the nightly check."""

from functools import cached_property
from typing import Any

from django import forms

from audit.fixes.asking import agents_for, ask_again
from audit.fixes.recording import keep_earlier_fix, record_fix, stop_nightly_check
from audit.fixes.suggesting import CAUSES, Place, likely_cause, places_for
from audit.models import Asking, BehaviourTest, Fix
from feedback.gaps.admin.actions import Resolve
from feedback.gaps.models import GapGroup
from kebivo.console.action_fields import STYLE, RowField, TextField, row_field
from kebivo.console.actions import Action, Data, SubForm, data_for
from kebivo.console.panels import Panel, register_panel
from kebivo.core.models import Agent, Team, User
from knowledge.models import KnowledgeBase, knowledge_base_for
from knowledge.search.chunking import uncut

NOTES_OFFERED = 300
CHOOSE_AN_AGENT = "Choose the agent from the list."


class AskAgain(Action):
    name = "ask"
    label = "Ask the agent again"
    done = "The agent is being asked. Its answers show below."

    agent = RowField(
        Agent,
        refusal=CHOOSE_AN_AGENT,
        widget=forms.Select({"class": "k-input k-narrow", "aria-label": "The agent to ask"}),
    )

    def __init__(self, data: Data | None, item: GapGroup, user: User, *, agents: list[Agent] | None = None) -> None:
        """The panel passes the `agents` that it has loaded."""
        super().__init__(data, item, user)
        row_field(self, "agent").offer(agents_for(item, user) if agents is None else agents)

    def run(self) -> None:
        ask_again(self.item, self.cleaned_data["agent"])


class StopChecking(Action):
    name = "stop"
    label = "Stop checking"
    done = "It is no longer checked every night."

    def run(self) -> None:
        stop_nightly_check(self.item, by=self.user)


class KeepItFixed(SubForm):
    template = "audit/fix_fields.html"

    must_contain = TextField(
        called="must contain",
        label="A right answer must contain (one thing on each line)",
        widget=forms.Textarea({**STYLE, "rows": 2}),
    )
    fix_note = TextField(
        called="fix note",
        label="The note that has the answer",
        max_length=1000,
        widget=forms.TextInput({**STYLE, "list": "notes", "autocomplete": "off"}),
    )
    agent = RowField(Agent, label="The agent to check", required=False, refusal=CHOOSE_AN_AGENT)
    nightly = forms.BooleanField(label="Check this every night", required=False)

    def __init__(self, panel: "FixPanel") -> None:
        super().__init__(panel)
        self.panel = panel
        row_field(self, "agent").offer(panel.agents)
        if fix := panel.fix:
            self.initial = {
                "fix_note": fix.note_path,
                "must_contain": "\n".join(fix.must_contain),
                "agent": fix.agent_id,
                "nightly": fix.is_nightly,
            }

    @classmethod
    def is_in(cls, data: Data) -> bool:
        """`agent` alone doesn't tell, since asking again sends one too."""
        return "fix_note" in data

    def clean_must_contain(self) -> list[str]:
        lines = self.cleaned_data["must_contain"].split("\n")
        return [line.strip() for line in lines if line.strip()]

    def run(self) -> None:
        data = self.cleaned_data
        record_fix(
            self.item,
            by=self.user,
            note=data["fix_note"],
            must_contain=data["must_contain"],
            agent=data["agent"],
            is_nightly=data["nightly"],
        )

    @classmethod
    def run_without_fields(cls, item: GapGroup) -> None:
        keep_earlier_fix(item)


@register_panel(GapGroup)
class FixPanel(Panel):
    """One panel with two cards, because they and the sub-form need the same search, agents and fix."""

    item: GapGroup
    template = "audit/fix.html"
    order = 10
    actions = [AskAgain, StopChecking]
    subforms = {Resolve: KeepItFixed}

    @cached_property
    def knowledge_base(self) -> KnowledgeBase | None:
        return knowledge_base_for(self.item.project_id)

    @cached_property
    def places(self) -> list[Place]:
        return places_for(self.item, self.knowledge_base) if self.knowledge_base else []

    @cached_property
    def agents(self) -> list[Agent]:
        return [] if self.user.is_read_only else agents_for(self.item, self.user)

    @cached_property
    def fix(self) -> Fix | None:
        return Fix.objects.filter(group=self.item).select_related("agent").first()

    @cached_property
    def own_team_ids(self) -> list[int]:
        return self.user.team_ids()

    def context(self) -> dict[str, Any]:
        return {"where": self._where(), "proof": self._proof(), "may_act": not self.user.is_read_only}

    def note_paths(self) -> list[str]:
        """What the sub-form suggests, the closest notes first."""
        if self.knowledge_base is None:
            return []
        closest = [place.match.note.path for place in self.places if self._may_see(place.match.note.team_id)]
        others = self.knowledge_base.notes.visible_to(self.user).order_by("path").values_list("path", flat=True)
        return list(dict.fromkeys([*closest, *others[:NOTES_OFFERED]]))

    def _may_see(self, team_id: int | None) -> bool:
        return self.user.is_superuser or team_id in self.own_team_ids

    def _where(self) -> dict[str, Any] | None:
        if (knowledge_base := self.knowledge_base) is None:
            return None
        is_reading = not knowledge_base.indexed_at or uncut("").filter(knowledge_base=knowledge_base).exists()
        is_found = bool(self.places) and self.places[0].match.is_on_topic
        shown = []
        for match, findings in self.places:
            own_findings = [finding for finding in findings if self._may_see(finding.team_id)]
            shown.append((match, own_findings, self._may_see(match.note.team_id)))
        return {
            # "No note covers this" would be a guess while some notes are unread.
            "cause": CAUSES[likely_cause(self.places)] if is_found or not is_reading else None,
            "is_reading": is_reading,
            "places": shown,
            "team": self._better_team() if is_found else None,
        }

    def _better_team(self) -> Team | None:
        """The closest note's team, unless a rule or a person has chosen one."""
        if self.item.is_routed or self.item.handed_to_id:
            return None
        team = self.places[0].match.note.team
        return team if team and team.pk not in self.item.team_ids() else None

    def _proof(self) -> dict[str, Any] | None:
        asking = Asking.objects.filter(group=self.item).select_related("agent").first()
        if not (self.agents or asking or self.fix):
            return None
        proof: dict[str, Any] = {"asking": asking, "fix": self.fix}
        if self.agents:
            proof["form"] = AskAgain(data_for(AskAgain, self.data), self.item, self.user, agents=self.agents)
        if self.fix:
            tests = BehaviourTest.objects.visible_to(self.user)
            proof["test"] = tests.filter(path=self.fix.test_path, is_present=True).first()
        return proof
