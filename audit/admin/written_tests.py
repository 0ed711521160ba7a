"""The pages that add, change and delete a behaviour test. Its results show with those of every other test."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from audit.admin.written_test_form import WrittenTestForm
from audit.admin.wrong_answers import drafted_test
from audit.models import BehaviourTest, WrittenTest, knowledge_bases_of
from kebivo.console.access import person
from kebivo.console.bases import TeamSettingAdmin
from kebivo.core.links import console_path
from kebivo.core.llm.uses import is_judge_set_up
from kebivo.core.models import Agent
from kebivo.lib.errors import Refusal

THE_LIST = "admin:audit_behaviourtest_changelist"


@admin.register(WrittenTest)
class WrittenTestAdmin(TeamSettingAdmin):
    form = WrittenTestForm
    fieldsets = [
        (None, {"fields": ["name", "question", "agent", "knowledge_base", "team"]}),
        ("A right reply", {"fields": ["must_contain", "must_not_contain", "must_cite", "must_refuse"]}),
        ("Patterns and a judge", {"classes": ["collapse"], "fields": ["must_match", "must_not_match", "judge"]}),
        ("How it is asked", {"classes": ["collapse"], "fields": ["runs", "threshold", "timeout", "rule"]}),
    ]
    empty_text = "No test has been written in the console yet."
    list_display = ["name", "agent", "team"]
    list_select_related = ["agent", "team"]
    ordering = ["name"]
    change_form_outer_before_template = "audit/written_test_notice.html"

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["knowledge_base"] if obj else []

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        from audit.checks.behaviour.written import agents_open_to

        form = super().get_form(request, obj, change, **kwargs)
        form.user = person(request)
        named = obj.agent_id if obj else drafted_test(request.GET.get("finding", ""), form.user).get("agent")
        offered: dict[str, QuerySet[Any]] = {
            "agent": agents_open_to(form.user) | Agent.objects.filter(pk__in=[named] if named else []),
            "knowledge_base": knowledge_bases_of(form.user),
        }
        for name in offered.keys() & form.base_fields.keys():
            form.base_fields[name].queryset = offered[name]
            if len(offered[name]) == 1:
                form.base_fields[name].initial = offered[name][0]
        return form

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        from audit.checks.behaviour.written import agents_open_to

        agent_id = context["adminform"].form.initial.get("agent")
        context["may_reword"] = agents_open_to(person(request)).filter(pk=agent_id).exists()
        return super().render_change_form(request, context, *args, **kwargs)

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        draft = drafted_test(request.GET.get("finding", ""), person(request))
        return {**super().get_changeform_initial_data(request), **draft}

    def changeform_view(self, request: HttpRequest, object_id: str | None = None, *args: Any, **kwargs: Any) -> Any:
        written = self.get_object(request, object_id) if object_id else None
        if written and not self.has_change_permission(request):
            return self._show_results(written)
        try:
            return super().changeform_view(request, object_id, *args, **kwargs)
        except Refusal as refusal:  # someone deleted it or gave it away in this very moment
            messages.error(request, str(refusal))
            return redirect(THE_LIST)

    def delete_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().delete_view(request, *args, **kwargs)
        except Refusal as refusal:
            messages.error(request, str(refusal))
            return redirect(THE_LIST)

    def save_model(self, request: HttpRequest, obj: WrittenTest, form: Any, change: bool) -> None:
        from audit.checks.behaviour.written import save_test

        save_test(obj, by=person(request))
        if obj.keys.get("judge") and not is_judge_set_up():
            messages.warning(request, "No judging model is set up, so this test can't pass until ops add one.")

    def delete_model(self, request: HttpRequest, obj: WrittenTest) -> None:
        from audit.checks.behaviour.written import delete_test

        delete_test(obj, by=person(request))

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        told = "with its past results. The next audit closes its findings as no longer checked."
        return [f"{each}, {told}" for each in objs], {}, set(), []

    def response_post_save_add(self, request: HttpRequest, obj: WrittenTest) -> HttpResponse:
        return self._show_results(obj)

    def response_post_save_change(self, request: HttpRequest, obj: WrittenTest) -> HttpResponse:
        return self._show_results(obj)

    def response_delete(self, request: HttpRequest, obj_display: str, obj_id: Any) -> HttpResponse:
        messages.success(request, f"The test “{obj_display}” is deleted.")
        return redirect(THE_LIST)

    def _show_results(self, written: WrittenTest) -> HttpResponse:
        listed = BehaviourTest.objects.get(knowledge_base=written.knowledge_base_id, path=written.test_path)
        return redirect(console_path(listed))
