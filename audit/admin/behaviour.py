from typing import Any

from django.contrib import admin
from django.db.models import Count, OuterRef, QuerySet, Subquery, Sum
from django.http import HttpRequest
from django.template.defaultfilters import date
from django.utils.timezone import localtime

from audit.models import BehaviourTest, TestResult
from kebivo.console.badges import badge
from kebivo.console.bases import OwnedAdmin
from kebivo.console.filters import by_value
from kebivo.console.item_page import ItemPage
from kebivo.console.menu import MenuEntry

OUTCOMES = {"passed": ("Passed", "green"), "failed": ("Failed", "red"), "error": ("Could not run", "amber")}
NIGHTS_SHOWN = 60


@admin.register(BehaviourTest)
class BehaviourTestAdmin(ItemPage, OwnedAdmin):
    menu = MenuEntry("Knowledge", "Behaviour tests", "science", 30)
    empty_text = "Tick “Check this every night” as you resolve a gap, or put a file in the tests folder."
    list_display = ["name", "state", "agent", "question"]
    list_filter = [by_value("outcome", "outcome"), by_value("agent", "agent")]
    search_fields = ["name", "question"]
    ordering = ["outcome", "name"]
    item_template = "audit/test.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[BehaviourTest]:
        latest = TestResult.objects.filter(test=OuterRef("pk")).order_by("-pk").values("run__started_at")[:1]
        tests: QuerySet[BehaviourTest] = super().get_queryset(request).annotate(checked_at=Subquery(latest))
        return tests.filter(is_present=True)

    def item_context(self, request: HttpRequest, item: BehaviourTest) -> dict[str, Any]:
        results = list(
            item.results.select_related("run").defer("replies", "run__results").order_by("-pk")[:NIGHTS_SHOWN]
        )
        shown = next((each for each in results if str(each.pk) == request.GET.get("result")), results[0])
        totals = item.results.aggregate(answered=Sum("answered"), failed=Sum("failed"), nights=Count("pk"))
        return {"state": self.state(item), "results": results, "shown": shown, "totals": totals}

    @admin.display(description="latest result", ordering="outcome")
    def state(self, test: BehaviourTest) -> str:
        words, colour = OUTCOMES[test.outcome]
        if test.checked_at:
            words += f" on {date(localtime(test.checked_at), 'j M Y')}"
        if test.is_fresh:
            return badge(words, colour)
        return badge(f"{words}, not run since", "amber" if test.outcome == "passed" else colour)
