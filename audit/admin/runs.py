from datetime import timedelta
from typing import Any

from django.contrib import admin
from django.db.models import Max, QuerySet
from django.http import HttpRequest
from django.utils import timezone

from audit.admin.findings import open_by_kind
from audit.findings.kinds import LAMPS
from audit.findings.noise import noise_rates
from audit.models import Finding, Run
from kebivo.console.access import person
from kebivo.console.bases import OwnedAdmin
from kebivo.console.filters import by_value
from kebivo.console.item_page import ItemPage
from kebivo.console.menu import MenuEntry
from kebivo.console.panels import HOME, Panel, register_panel

OVERDUE_AFTER = timedelta(hours=26)


@admin.register(Run)
class RunAdmin(ItemPage, OwnedAdmin):
    menu = MenuEntry("Knowledge", "Audits", "nights_stay", 20)
    empty_text = "No audit has run yet. An administrator sets its time on the knowledge base's page."
    list_display = ["audit", "lights"]
    list_filter = [by_value("knowledge base", "knowledge_base__name")]
    ordering = ["-id"]
    item_template = "audit/run.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Run]:
        return super().get_queryset(request).select_related("knowledge_base").defer("results")

    def item_context(self, request: HttpRequest, item: Run) -> dict[str, Any]:
        findings = Finding.objects.visible_to(person(request)).filter(knowledge_base=item.knowledge_base)
        writes = item.results.get("writes", {}).get("rows", [])[:500]
        if not request.user.is_superuser:
            notes = item.knowledge_base.notes.visible_to(person(request)).filter(
                path__in=[row["path"] for row in writes]
            )
            own = set(notes.values_list("path", flat=True))
            writes = [row for row in writes if row["path"] in own]
        return {"kinds": open_by_kind(findings), "rates": noise_rates(findings), "writes": writes}

    def audit(self, run: Run) -> str:
        return str(run)

    def lights(self, run: Run) -> str:
        if run.problem:
            return f"{LAMPS['red']} Could not run"
        return " ".join(LAMPS[line["light"]] for line in run.digest)


@register_panel(HOME)
class LatestAuditsPanel(Panel):
    template = "audit/latest.html"
    order = 10

    def context(self) -> dict[str, Any] | None:
        newest = Run.objects.values("knowledge_base").annotate(newest=Max("pk")).values("newest")
        runs = Run.objects.filter(pk__in=newest).visible_to(self.user).select_related("knowledge_base").defer("results")
        return {"runs": runs, "overdue": timezone.now() - OVERDUE_AFTER} if runs else None
