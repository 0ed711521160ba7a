"""The fields of "Keep it fixed", which join a gap's Resolve."""

from django import forms

from audit.admin.gap_facts import GapFacts
from audit.fixes.recording import keep_earlier_fix, record_fix
from feedback.gaps.admin.actions import SaveFix
from feedback.gaps.models import GapGroup
from kebivo.console.action_fields import STYLE, RowField, TextField, row_field
from kebivo.console.actions import Data, SubForm
from kebivo.core.models import Agent

CHOOSE_AN_AGENT = "Choose the agent from the list."
TYPED = ("fix_note", "must_contain", "nightly", "watch_note")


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
    watch_note = forms.BooleanField(label="Tell me if this note goes or turns stale", required=False)
    # What the page filled in by itself, to tell it from what the person typed.
    suggested_note = TextField(called="fix note", widget=forms.HiddenInput)
    suggested_phrase = TextField(called="must contain", widget=forms.HiddenInput)

    def __init__(self, panel: GapFacts) -> None:
        super().__init__(panel)
        self.panel, fix = panel, panel.fix
        # Whoever has the gap may keep its check's agent.
        self.agents = list(dict.fromkeys([*panel.agents, *([fix.agent] if fix and fix.agent else [])]))
        row_field(self, "agent").offer(self.agents)
        if fix:
            self.initial = {
                "fix_note": fix.note_path,
                "must_contain": "\n".join(fix.must_contain),
                "agent": fix.agent_id,
                "nightly": fix.is_nightly,
            }
        elif self.is_bound:
            self.initial = {name: self.data.get(name, "") for name in ("suggested_note", "suggested_phrase")}
            self.initial |= {
                "fix_note": self.initial["suggested_note"],
                "must_contain": self.initial["suggested_phrase"],
            }
        else:
            note, phrase = panel.suggestion.note_path, panel.suggestion.phrase if self.agents else ""
            self.initial = {
                "fix_note": note,
                "suggested_note": note,
                "must_contain": phrase,
                "suggested_phrase": phrase,
            }
            self.initial["agent"] = panel.projects_agent and panel.projects_agent.pk
        self.untouched = dict(self.initial)

    @property
    def is_open(self) -> bool:
        """Not for what the page filled in, which nearly every gap has."""
        if self.is_bound:
            return self.data.get("do") == SaveFix.name or any(name in self.changed_data for name in TYPED)
        return any(self.initial.get(name) != self.untouched.get(name) for name in TYPED)  # a draft was put back

    @property
    def newer_phrase(self) -> str:
        """An earlier fix is never overwritten by a suggestion."""
        fix = self.panel.fix
        is_newer = fix and self.panel.offer and self.item.is_unfinished
        return phrase if fix and is_newer and (phrase := self.panel.suggestion.phrase) not in fix.must_contain else ""

    @classmethod
    def is_in(cls, data: Data) -> bool:
        """`agent` alone doesn't tell, since asking again may send one too."""
        return "fix_note" in data

    def clean_must_contain(self) -> list[str]:
        lines = self.cleaned_data["must_contain"].split("\n")
        return [line.strip() for line in lines if line.strip()]

    def _is_only_suggested(self) -> bool:
        data = self.cleaned_data
        suggested = (data["suggested_note"], data["suggested_phrase"])
        is_untouched = any(suggested) and (data["fix_note"], "\n".join(data["must_contain"])) == suggested
        return is_untouched and not (data["nightly"] or data["watch_note"] or self.data.get("do") == SaveFix.name)

    def run(self) -> None:
        data, earlier = self.cleaned_data, self.panel.fix
        if self._is_only_suggested():
            keep_earlier_fix(self.item)
            return
        if earlier and "must_contain" not in self.data:  # the check's fields weren't shown, so it stays as it is
            is_nightly = earlier.is_nightly and earlier.agent is not None
            data |= {"must_contain": earlier.must_contain, "agent": earlier.agent, "nightly": is_nightly}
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
