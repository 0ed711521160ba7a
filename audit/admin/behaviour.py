from typing import Any

from django.contrib import admin
from django.db.models import QuerySet, Sum
from django.http import HttpRequest

from audit.models import BehaviourTest
from kebivo.console.badges import badge
from kebivo.console.bases import OwnedAdmin
from kebivo.console.filters import by_value
from kebivo.console.item_page import ItemPage
from kebivo.console.menu import MenuEntry

OUTCOMES = {"passed": ("Passed", "green"), "failed": ("Failed", "red"), "error": ("Could not run", "amber")}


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
        return super().get_queryset(request).filter(is_present=True)

    def item_context(self, request: HttpRequest, item: BehaviourTest) -> dict[str, Any]:
        results = list(item.results.select_related("run").defer("replies", "run__results").order_by("-pk")[:60])
        shown = next((each for each in results if str(each.pk) == request.GET.get("result")), results[0])
        totals = item.results.aggregate(answered=Sum("answered"), failed=Sum("failed"))
        return {"state": self.state(item), "results": results, "shown": shown, "totals": totals}

    @admin.display(description="last night", ordering="outcome")
    def state(self, test: BehaviourTest) -> str:
        return badge(*OUTCOMES[test.outcome])
