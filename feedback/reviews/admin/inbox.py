from typing import Any

from django.contrib import admin
from django.contrib.humanize.templatetags.humanize import naturaltime
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from feedback.reviews import acceptance, rejections
from feedback.reviews.admin.actions import REJECTION_ACTIONS
from feedback.reviews.diffs import differences
from feedback.reviews.models import Pipeline, Proposal, Rejection
from feedback.reviews.models.rejections import HEAVY
from kebivo.console.access import person
from kebivo.console.badges import badge
from kebivo.console.filters import DefaultedFilter, by_period, by_value
from kebivo.console.menu import MenuEntry
from kebivo.console.steps import OTHER_ACTIONS, Step
from kebivo.console.work_items import WhoseFilter, WorkAdmin
from kebivo.core.models.work_items import is_awake
from kebivo.lib.text import one_line

NEWEST = ["-created_at", "-id"]
HISTORY_WORDS = {
    "Eval published": "Check published",
    "Eval proposed again": "Check proposed again",
    "Proposed eval declined": "Suggested check declined",
}
"""By what is stored."""


class StatusFilter(DefaultedFilter):
    def views(self) -> dict[str, tuple[str, Any]]:
        single = {status.value: (status.label, Q(status=status)) for status in Rejection.Status if status != "routing"}
        return {
            "mine": ("Needs a person", Q(is_awake(), needs_person=True)),
            "snoozed": ("Snoozed", Q(~is_awake(), needs_person=True)),
            **single,
            "all": ("All", Q()),
        }


class PipelineFilter(admin.SimpleListFilter):
    title = parameter_name = "pipeline"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        pipelines = Pipeline.objects.visible_to(person(request))
        if self.value():  # one of its rejections may have been handed to the person's team
            pipelines = Pipeline.objects.filter(
                Q(pk__in=pipelines) | Q(pk__in=model_admin.get_queryset(request).values("pipeline"))
            )
        return [(str(pipeline.pk), pipeline.name) for pipeline in pipelines]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(pipeline=self.value()) if self.value() in dict(self.lookup_choices) else queryset


def state_of(rejection: Rejection) -> str:
    if rejection.is_snoozed and rejection.needs_person:
        return badge("Snoozed")
    if rejection.needs_human_review:
        return badge("Correction to review", "amber")
    return badge(rejection.get_status_display(), rejection.status)


@admin.register(Rejection)
class RejectionAdmin(WorkAdmin):
    menu = MenuEntry(
        "Inbox",
        "Rejections",
        "rate_review",
        20,
        "What reviewers turned down of a pipeline's output.",
        in_use=lambda user: Rejection.objects.visible_to(user),
    )
    empty_text = "Nothing needs you. When a reviewer rejects the output of one of your teams' pipelines, it shows here."
    list_display = ["reason", "state", "who", "pipeline", "gate_id", "when"]
    export_columns = [
        "rejection_reason",
        "state",
        "who_in_csv",
        "pipeline",
        "gate_id",
        "producing_node_id",
        "created_at",
    ]
    list_select_related: list[str] = []  # a join would keep the list off its index
    list_filter = [
        StatusFilter,
        WhoseFilter,
        PipelineFilter,
        by_value("node", "producing_node_id"),
        "handler",
        "created_at",
        by_period("rejected", lambda start, end: Q(created_at__gte=start, created_at__lt=end)),
    ]
    search_fields = ["rejection_reason", "annotation"]
    ordering = NEWEST
    item_template = "feedback/rejection.html"
    item_actions = REJECTION_ACTIONS

    def get_queryset(self, request: HttpRequest) -> QuerySet[Rejection]:
        return super().get_queryset(request).defer(*HEAVY).prefetch_related("pipeline")

    def item_context(self, request: HttpRequest, item: Rejection) -> dict[str, Any]:
        user, run = person(request), item.correction_run
        corrected = item.corrected_output or (run.held_output if run else None)
        visible, proposal = Rejection.objects.visible_to(user), Proposal.objects.filter(pk=item.pk)
        context: dict[str, Any] = {
            "state": state_of(item),
            "differences": differences(item.rejected_output, corrected) if corrected else None,
            "input": {key: value for key, value in item.run.input.items() if key != rejections.CONTEXT_KEY},
            "earlier": visible.filter(pk=item.run.corrects_id).first() if item.run.corrects_id else None,
            "has_proposal": proposal.proposals().exists(),
            "may_propose": proposal.visible_to(user).exists(),
            "history": item.history.all(),
            "cause": acceptance.in_owners_words(item.cause),
        }
        for line in context["history"]:
            line.what = HISTORY_WORDS.get(line.what, line.what)
        if item.status in (Rejection.Status.PENDING, Rejection.Status.ESCALATED):
            context["why_no_correction"] = rejections.why_no_correction(item)
        if run:
            context["later"] = visible.filter(run=run).first()
            was_automatic = item.correction_accepted and acceptance.may_go_unseen(item, run)
            context["is_unchecked"] = was_automatic and item.eval_gap is not False
        if run and item.needs_human_review:
            context["assessment"] = acceptance.assess(item, run, skip_unasked_judges=True)
            context["fault"] = acceptance.in_owners_words(context["assessment"].fault)
        return context

    def next_step(self, item: Rejection, context: dict[str, Any]) -> Step:
        if item.needs_human_review and context.get("fault"):
            return Step(text="This correction can't be accepted. Say what is still wrong.", action="reject")
        if item.needs_human_review:
            text = "Compare the correction with what was rejected. If it is right, accept it."
            return Step(text=text, action="accept", more="Reject it too, or other actions")
        if item.status in (Rejection.Status.PENDING, Rejection.Status.ESCALATED):
            more = OTHER_ACTIONS if context["why_no_correction"] else "Start a correction, or other actions"
            text = "Read why it was rejected. Once it is dealt with, mark it reviewed."
            return Step(text=text, action="reviewed", more=more)
        if item.status not in (Rejection.Status.RESOLVED, Rejection.Status.DISMISSED):
            return Step(text="Kebivo is working on it. It comes back to you if it needs a person.", is_needed=False)
        if context["has_proposal"] and context["may_propose"]:
            text = "This one is dealt with, but no check would stop the same mistake next time."
            link = reverse("admin:feedback_proposal_change", args=[item.pk])
            return Step(text=text, link=link, label="Open the suggested check", more="Reopen, or other actions")
        return Step(text="This is closed.", action="reopen", is_needed=False)

    def reason(self, rejection: Rejection) -> str:
        return format_html('<span class="k-wrap">{}</span>', one_line(rejection.rejection_reason, 200))

    @admin.display(description="status")
    def state(self, rejection: Rejection) -> str:
        return state_of(rejection)

    @admin.display(description="rejected", ordering="created_at")
    def when(self, rejection: Rejection) -> str:
        return str(naturaltime(rejection.created_at))
