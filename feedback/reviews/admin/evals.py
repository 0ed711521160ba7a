"""Evals, and the proposals that become them."""

import json
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from unfold.widgets import UnfoldAdminSelectWidget, UnfoldAdminTextareaWidget, UnfoldAdminTextInputWidget

from feedback.evals.checks import TYPES, check_config
from feedback.evals.proposals import prove_proposal, publish_proposal, try_eval
from feedback.reviews.admin.inbox import NEWEST, PipelineFilter
from feedback.reviews.models import Eval, Pipeline, Proposal
from kebivo.console.access import person
from kebivo.console.actions import Button
from kebivo.console.bases import OwnedAdmin, TeamSettingAdmin
from kebivo.console.item_page import ItemPage
from kebivo.console.menu import MenuEntry
from kebivo.lib.errors import Refusal
from kebivo.lib.text import one_line
from kebivo.nlp.detectors.reply import RULES


class EvalForm(forms.ModelForm):  # type: ignore[type-arg]
    """Shows a config as the one thing that its type needs, and the part of the output to look at."""

    eval_type = forms.ChoiceField(
        label="Check", choices=[(name, kind.label) for name, kind in TYPES.items()], widget=UnfoldAdminSelectWidget
    )
    what = forms.CharField(
        max_length=20_000,
        widget=UnfoldAdminTextareaWidget(attrs={"rows": 3}),
        help_text=f"The words, pattern, schema or statement. The message rules are {', '.join(RULES)}.",
    )
    field = forms.CharField(
        label="In the part",
        required=False,
        widget=UnfoldAdminTextInputWidget,
        help_text="Like reply.text. Empty means all of it.",
    )

    class Meta:
        model = Eval
        fields = ["name", "eval_type", "what", "field", "node_id"]
        widgets = {"name": UnfoldAdminTextInputWidget, "node_id": UnfoldAdminTextInputWidget}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if kind := TYPES.get(self.instance.eval_type):
            what = self.instance.config[kind.key]
            self.initial["what"] = what if isinstance(what, str) else json.dumps(what, ensure_ascii=False)
            self.initial["field"] = self.instance.config.get("field") or ""

    def clean(self) -> None:
        data = self.cleaned_data
        if self.errors:
            return
        key = TYPES[data["eval_type"]].key
        flags = self.instance.config.get("flags") if key == "pattern" else None
        try:
            config = {
                key: json.loads(data["what"]) if key == "schema" else data["what"],
                "field": data["field"],
                "flags": flags,
            }
            config = {name: value for name, value in config.items() if value or name == key}
            check_config(data["eval_type"], config)
        except (Refusal, ValueError, RecursionError) as error:
            self.add_error("what", str(error) if isinstance(error, Refusal) else "A schema is written as JSON.")
        else:
            self.instance.config = config


@admin.register(Eval)
class EvalAdmin(TeamSettingAdmin):
    menu = MenuEntry("Knowledge", "Evals", "checklist", 60)
    empty_text = "An eval checks a pipeline's output before a reviewer sees it. Add one, or publish a proposal."
    form = EvalForm
    fields = ["pipeline", "name", "eval_type", "what", "field", "node_id", "is_active"]
    list_display = ["name", "pipeline", "asks", "is_active"]
    list_filter = [PipelineFilter]
    list_select_related = ["pipeline"]

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        return super().formfield_for_foreignkey(
            db_field, request, queryset=Pipeline.objects.visible_to(person(request)), **kwargs
        )

    def asks(self, check: Eval) -> str:
        return _in_words(check.eval_type, check.config)


def _in_words(eval_type: str, config: dict[str, Any]) -> str:
    kind = TYPES[eval_type]
    return kind.label if kind.key == "schema" else f"{kind.label}: {one_line(config[kind.key], 100)}"


def _form(request: HttpRequest, proposal: Proposal) -> EvalForm:
    return EvalForm(request.POST if request.method == "POST" else None, instance=Eval(**proposal.draft))


def _publish(request: HttpRequest, proposal: Proposal) -> None:
    if not (form := _form(request, proposal)).is_valid():
        raise Refusal("It was not published. Mend what is marked below.")
    edited = {name: getattr(form.instance, name) for name in ("name", "eval_type", "config", "node_id")}
    publish_proposal(prove_proposal(proposal, **edited), by=str(request.user))


@admin.register(Proposal)
class ProposalAdmin(ItemPage, OwnedAdmin):
    menu = MenuEntry("Inbox", "Eval proposals", "lightbulb", 40)
    empty_text = "No proposals. When no eval caught a rejected output, a draft of one shows here."
    list_display = ["reason", "proposed", "pipeline"]
    list_filter = [PipelineFilter]
    ordering = NEWEST
    item_template = "feedback/proposal.html"
    buttons = [
        Button("publish", "Publish", "Published. The eval is live.", _publish),
        Button("try", "Try it on past outputs", "", lambda request, proposal: None),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Proposal]:
        visible: Any = super().get_queryset(request)
        proposals: QuerySet[Proposal] = visible.proposals().select_related("pipeline")
        return proposals

    def item_context(self, request: HttpRequest, item: Proposal) -> dict[str, Any]:
        form = _form(request, item)
        is_sound = not form.is_bound or form.is_valid()
        # A judge is slow and may cost money, so it is tried only when asked.
        is_wanted = form.instance.eval_type != "llm_judge" or request.POST.get("do") == "try"
        trial = try_eval(item, form.instance.eval_type, form.instance.config) if is_sound and is_wanted else None
        return {"form": form, "trial": trial}

    def reason(self, proposal: Proposal) -> str:
        return format_html('<span class="k-wrap">{}</span>', one_line(proposal.rejection_reason, 200))

    def proposed(self, proposal: Proposal) -> str:
        return _in_words(proposal.draft["eval_type"], proposal.draft["config"])
