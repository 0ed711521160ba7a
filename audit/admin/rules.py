import re
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django.urls import URLPattern, path

from audit.admin.exemption_form import ExemptionForm
from audit.checks.rules.preview import RulePreview, try_rule
from audit.models import Exemption, MessageRule
from kebivo.console.access import person
from kebivo.console.bases import TeamSettingAdmin
from kebivo.console.menu import MenuEntry
from kebivo.core.models import Agent, Team
from kebivo.lib.errors import Refusal
from knowledge.models import KnowledgeBase

TRY = "_try"
# A comma, semicolon or bar between words, but not the comma of 1,500.
_A_LIST = re.compile(r"[;|]|(?<!\d),|,(?!\d)")


class MessageRuleForm(forms.ModelForm):  # type: ignore[type-arg]
    def is_valid(self) -> bool:
        """Trying a rule saves nothing, so Django is to show the form again, as it was typed."""
        return super().is_valid() and TRY not in self.data

    def clean(self) -> None:
        if "text" not in self.cleaned_data:
            return
        draft = MessageRule(text=self.cleaned_data["text"], is_pattern=self.cleaned_data["is_pattern"])
        try:
            draft.find("")  # compiles the pattern
        except Refusal as refusal:
            self.add_error("text", str(refusal))
        unquoted = [line for line in map(str.strip, draft.text.splitlines()) if not line.startswith(('"', "“"))]
        if not draft.is_pattern and (line := next(filter(_A_LIST.search, unquoted), None)):
            self.add_error(
                "text",
                f"“{line}” would be looked for as one phrase. Put each word or phrase on a line of its own. "
                "If it is one phrase, put it in double quotes.",
            )


def _preview(request: HttpRequest, rule: MessageRule) -> RulePreview:
    user = person(request)
    team_ids: list[int | None] = list(Team.objects.visible_to(user).values_list("pk", flat=True))
    if user.is_superuser:
        team_ids.append(None)
    return try_rule(rule, may_see_posted=user.is_superuser, team_ids=team_ids)


@admin.register(MessageRule)
class MessageRuleAdmin(TeamSettingAdmin):
    menu = MenuEntry(
        "Knowledge",
        "Message rules",
        "rule",
        40,
        "Words that your agents must never say.",
        in_use=lambda user: MessageRule.objects.visible_to(user),
    )
    empty_text = "Add a rule for what your agents must never say, such as a code name or a promise."
    form = MessageRuleForm
    fields = ["name", "team", "text", "is_pattern", "is_active"]
    list_display = ["name", "team", "is_active"]
    list_select_related = ["team"]
    change_form_outer_before_template = "audit/rule_preview_link.html"
    change_form_outer_after_template = "audit/rule_preview_examples.html"

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        response = super().changeform_view(request, *args, **kwargs)
        # Here, because Django's own view holds a transaction, and reading the logs takes a while.
        context = getattr(response, "context_data", None) or {}
        if TRY in request.POST and "adminform" in context and not context["adminform"].form.errors:
            context["preview"] = _preview(request, context["adminform"].form.instance)
        return response

    def save_model(self, request: HttpRequest, obj: MessageRule, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if obj.team and not any(model.objects.filter(team=obj.team).exists() for model in (Agent, KnowledgeBase)):
            messages.warning(request, f"It does nothing yet, as {obj.team} has no agent and no knowledge base.")

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.preview_view)
        return [path("<int:pk>/try/", view, name="audit_messagerule_try"), *super().get_urls()]

    def preview_view(self, request: HttpRequest, pk: int) -> TemplateResponse:
        rule = get_object_or_404(self.get_queryset(request), pk=pk)
        context = {"opts": self.opts, "original": rule, "title": f"“{rule}” on the last seven days"}
        context["preview"] = _preview(request, rule)
        return TemplateResponse(
            request, "audit/rule_preview.html", {**self.admin_site.each_context(request), **context}
        )


@admin.register(Exemption)
class ExemptionAdmin(TeamSettingAdmin):
    menu = MenuEntry(
        "Knowledge",
        "Exceptions",
        "do_not_disturb_on",
        50,
        "What an agent may say although a rule is against it, such as your public phone number.",
        in_use=lambda user: Exemption.objects.visible_to(user),
    )
    empty_text = "An exception allows a value, such as your public phone number, or turns a rule off for an agent."
    form = ExemptionForm
    fields = ["code", "rule", "value", "agent", "team", "is_off_for_all", "is_name_right"]
    list_display = ["code", "rule", "value", "agent", "team"]
    list_select_related = ["rule", "team"]

    def formfield_for_choice_field(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        """The theme leaves out the empty choice, and so would choose the first rule for the owner."""
        kwargs["choices"] = db_field.get_choices(blank_choice=[("", "Choose a rule")])
        return super().formfield_for_choice_field(db_field, request, **kwargs)

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "rule":
            kwargs["queryset"] = MessageRule.objects.visible_to(person(request))
        return super().formfield_for_foreignkey(db_field, request, **kwargs)
