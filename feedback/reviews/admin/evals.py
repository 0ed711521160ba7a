"""Evals, and the proposals that become them."""

import hashlib
import json
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html
from unfold.widgets import UnfoldAdminSelectWidget, UnfoldAdminTextareaWidget, UnfoldAdminTextInputWidget

from feedback.evals.checks import JUDGE, TYPES, check_config
from feedback.evals.proposals import decline_proposal, prove_proposal, publish_proposal, try_eval, warning_about
from feedback.reviews.admin.inbox import NEWEST, PipelineFilter
from feedback.reviews.models import Eval, Pipeline, Proposal, Rejection
from kebivo.console.access import person, posted
from kebivo.console.actions import Action, Data
from kebivo.console.bases import OwnedAdmin, TeamSettingAdmin
from kebivo.console.item_page import ItemPage
from kebivo.console.menu import MenuEntry
from kebivo.core.links import console_path
from kebivo.core.llm.uses import is_judge_set_up
from kebivo.core.models import User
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
        try:
            config = self._config()
            check_config(data["eval_type"], config)
        except Refusal as refusal:
            self.add_error("what", str(refusal))
        except (ValueError, RecursionError):
            self.add_error("what", "A schema is written as JSON.")
        else:
            self.instance.config = config

    def _config(self) -> dict[str, Any]:
        data = self.cleaned_data
        key = TYPES[data["eval_type"]].key
        config = {key: json.loads(data["what"]) if key == "schema" else data["what"]}
        if data["field"]:
            config["field"] = data["field"]
        # The form has no field for a pattern's flags, so those that were set through the API are kept.
        if key == "pattern" and (flags := self.instance.config.get("flags")):
            config["flags"] = flags
        return config


@admin.register(Eval)
class EvalAdmin(TeamSettingAdmin):
    menu = MenuEntry(
        "Knowledge",
        "Output checks",
        "checklist",
        60,
        "Stop a known mistake in a pipeline's output before a reviewer sees it.",
        in_use=lambda user: Eval.objects.visible_to(user),
    )
    empty_text = "A check reads a pipeline's output before a reviewer sees it. Add one, or publish a suggested one."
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


class DraftAction(Action, EvalForm):
    """The proposal's draft, as the person has edited it."""

    use_required_attribute = True  # the page has only this form

    def __init__(self, data: Data | None, item: Proposal, user: User) -> None:
        super().__init__(data, item, user, instance=Eval(**item.draft), auto_id="id_%s")

    def digest(self) -> str:
        """Of the check as edited. The page sends back that of the check which it warned of."""
        return hashlib.sha256(json.dumps([self.instance.eval_type, self.instance.config]).encode()).hexdigest()


class PublishDraft(DraftAction):
    name = "publish"
    label = "Publish"
    done = "Published. The check is live, and its rejection is closed."

    def refuse_if_invalid(self) -> None:
        if self.errors:
            raise Refusal("It was not published. Mend what is marked below.")

    def run(self) -> None:
        edited = {name: getattr(self.instance, name) for name in ("name", "eval_type", "config", "node_id")}
        proof = prove_proposal(self.item, **edited)
        warning = warning_about(proof, noun="check")
        # A program that posts this form has no page to be warned on, and doesn't send the field.
        if warning and self.data.get("warned_of") not in (None, self.digest()):
            raise Refusal(f"It is not published yet. {warning} Look at them below.")
        publish_proposal(proof, by=str(self.user), warning=warning)


class Decline(Action):
    name = "decline"
    label = "Decline"
    done = "Declined. The rejection's page can bring it back."

    def run(self) -> None:
        decline_proposal(self.item, by=str(self.user))


class TryDraft(DraftAction):
    name = "try"
    label = "Try it on past outputs"

    def run(self) -> Any:
        return try_eval(self.item, self.instance.eval_type, self.instance.config)


@admin.register(Proposal)
class ProposalAdmin(ItemPage, OwnedAdmin):
    menu = MenuEntry(
        "Inbox",
        "Suggested checks",
        "lightbulb",
        40,
        "Output checks that Kebivo drafted from rejections, to try and publish.",
        in_use=lambda user: Proposal.objects.visible_to(user),
    )
    empty_text = "Nothing is suggested. When no check caught a rejected output, a draft of one shows here."
    list_display = ["reason", "proposed", "pipeline"]
    list_filter = [PipelineFilter]
    ordering = NEWEST
    item_template = "feedback/proposal.html"
    item_actions = [PublishDraft, TryDraft, Decline]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Proposal]:
        visible: Any = super().get_queryset(request)
        proposals: QuerySet[Proposal] = visible.proposals().select_related("pipeline")
        return proposals

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        """Once a proposal is decided on, a second click or an old link leads to its rejection."""
        rejection = self.admin_site.get_model_admin(Rejection).get_object(request, object_id)
        if rejection and self.get_object(request, object_id) is None:
            messages.info(request, "This rejection has no suggested check that waits for you.")
            return redirect(console_path(rejection))
        return super().change_view(request, object_id, *args, **kwargs)

    def item_context(self, request: HttpRequest, item: Proposal) -> dict[str, Any]:
        form = TryDraft(posted(request), item, person(request))
        if form.errors:
            return {"form": form}
        if form.instance.eval_type == JUDGE and not (form.is_bound or is_judge_set_up()):
            form.initial.update(eval_type="not_contains", what="")
            return {"form": form, "lacks_judge": True}
        # A judge is slow and may cost money, so it is tried only when asked.
        if form.instance.eval_type == JUDGE and self.pressed(request) not in (TryDraft, PublishDraft):
            return {"form": form}
        return {"form": form, "trial": form.run()}

    def reason(self, proposal: Proposal) -> str:
        return format_html('<span class="k-wrap">{}</span>', one_line(proposal.rejection_reason, 200))

    def proposed(self, proposal: Proposal) -> str:
        return _in_words(proposal.draft["eval_type"], proposal.draft["config"])
