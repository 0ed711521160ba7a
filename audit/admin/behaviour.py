from typing import Any

from django.contrib import admin
from django.db.models import Count, Exists, OuterRef, QuerySet, Subquery, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from audit.admin.outcome_badges import state_of
from audit.admin.runs import audit_state
from audit.models import BehaviourTest, Fix, TestResult, WrittenTest, knowledge_bases_of
from audit.models.behaviour import WAITING
from audit.models.fixes import TEST_PREFIX
from feedback.gaps.models import GapGroup
from kebivo.console.access import person
from kebivo.console.bases import OwnedAdmin
from kebivo.console.filters import by_value
from kebivo.console.item_page import ItemPage
from kebivo.console.menu import MenuEntry
from kebivo.core.models import User
from kebivo.lib.errors import Refusal

ERASED = "Its question was erased with the conversation that it came from. Write another, or delete the test."
NIGHTS_SHOWN = 60


@admin.register(BehaviourTest)
class BehaviourTestAdmin(ItemPage, OwnedAdmin):
    menu = MenuEntry(
        "Knowledge",
        "Behaviour tests",
        "science",
        30,
        "Questions that an agent is asked every night, to see that it still answers well.",
        in_use=lambda user: BehaviourTest.objects.visible_to(user),
    )
    empty_text = "A test asks an agent a question every night. Add one, or tick “Check this every night” on a gap."
    list_display = ["name", "state", "agent", "question"]
    list_filter = [by_value("outcome", "outcome"), by_value("agent", "agent")]
    search_fields = ["name", "question"]
    ordering = ["outcome", "name"]
    list_before_template = "audit/checks_to_come.html"
    item_template = "audit/test.html"

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        return super().changelist_view(request, {"checks_to_come": _checks_to_come(person(request))})

    def get_queryset(self, request: HttpRequest) -> QuerySet[BehaviourTest]:
        latest = TestResult.objects.filter(test=OuterRef("pk")).order_by("-pk").values("run__started_at")[:1]
        tests: QuerySet[BehaviourTest] = super().get_queryset(request).annotate(checked_at=Subquery(latest))
        return tests.filter(is_present=True)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return bool(self.admin_site.get_model_admin(WrittenTest).has_add_permission(request))

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect("admin:audit_writtentest_add")

    def item_context(self, request: HttpRequest, item: BehaviourTest) -> dict[str, Any]:
        results = list(
            item.results.select_related("run").defer("replies", "run__results").order_by("-pk")[:NIGHTS_SHOWN]
        )
        latest = results[0] if results and item.outcome != WAITING else None
        shown = next((each for each in results if str(each.pk) == request.GET.get("result")), latest)
        totals = item.results.aggregate(answered=Sum("answered"), failed=Sum("failed"), nights=Count("pk"))
        context: dict[str, Any] = {"state": self.state(item), "results": results, "shown": shown, "totals": totals}
        if item.written_id and (written := WrittenTest.objects.filter(pk=item.written_id).first()):
            context |= _about_written(request, written)
            context["is_of_earlier_words"] = shown and shown != latest and shown.run.started_at < written.changed_at
        if shown:
            context["assertions"] = shown.assertions
        return context

    @admin.display(description="latest result", ordering="outcome")
    def state(self, test: BehaviourTest) -> str:
        return state_of(test)


def _checks_to_come(user: User) -> int:
    """A gap's nightly check is listed once an audit has run it."""
    gaps = GapGroup.objects.visible_to(user).filter(merged_into=None).exclude(status=GapGroup.Status.DISMISSED)
    fixes = Fix.objects.filter(is_nightly=True).filter(Exists(gaps.filter(pk=OuterRef("group")))).only("group")
    listed = BehaviourTest.objects.filter(is_present=True, path__startswith=TEST_PREFIX).values_list("path", flat=True)
    return len({fix.test_path for fix in fixes}.difference(listed))


def _about_written(request: HttpRequest, written: WrittenTest) -> dict[str, Any]:
    from audit.checks.behaviour.wording import assertions_in_words
    from audit.checks.behaviour.written import read_written

    context: dict[str, Any] = {"written": written}
    try:
        context["assertions"] = assertions_in_words(read_written(written))
    except Refusal as refusal:
        context["problem"] = str(refusal) if "question" in written.keys else ERASED
    if knowledge_bases_of(person(request)).filter(pk=written.knowledge_base_id).exists():
        context["audit"] = audit_state(written.knowledge_base, person(request))
    return context
