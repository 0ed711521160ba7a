from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django.urls import URLPattern, path

from audit.checks.exemptions import plain_value
from audit.checks.rules.preview import try_rule
from audit.models import Exemption, MessageRule
from kebivo.console.bases import TeamSettingAdmin
from kebivo.console.menu import MenuEntry
from kebivo.lib.errors import Refusal


class MessageRuleForm(forms.ModelForm):  # type: ignore[type-arg]
    def clean(self) -> None:
        if "text" not in self.cleaned_data:
            return
        draft = MessageRule(text=self.cleaned_data["text"], is_pattern=self.cleaned_data["is_pattern"])
        try:
            draft.find("")  # compiles the pattern
        except Refusal as refusal:
            self.add_error("text", str(refusal))


@admin.register(MessageRule)
class MessageRuleAdmin(TeamSettingAdmin):
    menu = MenuEntry("Knowledge", "Message rules", "rule", 40)
    empty_text = "Add a rule for what your agents must never say, such as a code name or a promise."
    form = MessageRuleForm
    fields = ["name", "team", "text", "is_pattern", "is_active"]
    list_display = ["name", "team", "is_active"]
    list_select_related = ["team"]
    change_form_outer_before_template = "audit/rule_preview_link.html"

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.preview_view)
        return [path("<int:pk>/try/", view, name="audit_messagerule_try"), *super().get_urls()]

    def preview_view(self, request: HttpRequest, pk: int) -> TemplateResponse:
        rule = get_object_or_404(self.get_queryset(request), pk=pk)
        context = {"opts": self.opts, "original": rule, "title": f"“{rule}” on the last seven days"}
        context["preview"] = try_rule(rule, may_see_posted=request.user.is_superuser)
        return TemplateResponse(
            request, "audit/rule_preview.html", {**self.admin_site.each_context(request), **context}
        )


class ExemptionForm(forms.ModelForm):  # type: ignore[type-arg]
    def clean_value(self) -> Any:
        if (value := self.cleaned_data["value"]) and len(plain_value(value)) < 2:
            raise forms.ValidationError("That would allow almost anything. Leave it empty to turn the rule off.")
        return value


@admin.register(Exemption)
class ExemptionAdmin(TeamSettingAdmin):
    menu = MenuEntry("Knowledge", "Exceptions", "do_not_disturb_on", 50)
    empty_text = "An exception allows a value, such as your public phone number, or turns a rule off for an agent."
    form = ExemptionForm
    fields = ["code", "value", "agent", "team"]
    list_display = ["code", "value", "agent", "team"]
    list_select_related = ["team"]
