from dataclasses import dataclass
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from audit.admin.backlog import backlog_view
from audit.admin.findings import open_by_kind
from audit.findings.noise import noise_rates
from audit.models import AuditRequest, Finding, Run, knowledge_bases_of
from audit.on_request import request_audit
from audit.reporting import digest_link
from audit.reporting.lights import OVERDUE_AFTER, Light, current_lights
from audit.reporting.plain_lights import in_owners_words
from kebivo.console.access import person
from kebivo.console.badges import badge
from kebivo.console.bases import OwnedAdmin
from kebivo.console.filters import by_value
from kebivo.console.item_page import ItemPage
from kebivo.console.menu import MenuEntry
from kebivo.console.panels import HOME, Panel, register_panel
from kebivo.core.models import User
from knowledge.admin.sync_state import SyncState, sync_state
from knowledge.models import KnowledgeBase
from knowledge.tasks import is_folder_missing

LISTED_WRITES = 500


@dataclass
class AuditState:
    """How a knowledge base stands at this moment."""

    knowledge_base: KnowledgeBase
    run: Run | None
    lights: list[Light]
    is_requested: bool
    is_folder_missing: bool
    sync: SyncState | None


def audit_state(knowledge_base: KnowledgeBase, reader: User) -> AuditState:
    return AuditState(
        knowledge_base=knowledge_base,
        run=knowledge_base.runs.defer("results").order_by("pk").last(),
        lights=current_lights(knowledge_base, now=timezone.now(), reader=reader),
        is_requested=AuditRequest.objects.filter(knowledge_base=knowledge_base).exists(),
        is_folder_missing=not knowledge_base.source_type and is_folder_missing(knowledge_base),
        sync=sync_state(knowledge_base),
    )


@require_POST
def audit_now_view(request: HttpRequest, pk: int) -> HttpResponse:
    knowledge_base = get_object_or_404(knowledge_bases_of(person(request)), pk=pk)
    request_audit(knowledge_base, by=person(request))
    back = request.POST.get("next", "")
    if back.startswith("/admin/") and url_has_allowed_host_and_scheme(back, None):
        return HttpResponseRedirect(back)  # to a page that itself says that the audit was asked for
    messages.success(request, f"The audit of {knowledge_base} starts in a moment. Reload this page to see its lights.")
    return redirect("admin:index")


@admin.register(Run)
class RunAdmin(ItemPage, OwnedAdmin):
    menu = MenuEntry(
        "Knowledge",
        "Audits",
        "nights_stay",
        20,
        "Each night's checks of the notes and of what the agents said. Home has the latest.",
        in_use=lambda user: Run.objects.all() if user.is_superuser else Run.objects.none(),
    )
    empty_text = "No audit has run yet. Press “Audit now” on Home, or have an administrator set its time."
    list_display = ["audit", "lights"]
    list_filter = [by_value("knowledge base", "knowledge_base__name")]
    ordering = ["-id"]
    item_template = "audit/run.html"

    def get_urls(self) -> list[URLPattern]:
        now = path("now/<int:pk>/", self.admin_site.admin_view(audit_now_view), name="audit_run_now")
        backlog = path("backlog/<int:pk>/", self.admin_site.admin_view(backlog_view), name="audit_run_backlog")
        return [now, backlog, *super().get_urls()]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Run]:
        return super().get_queryset(request).select_related("knowledge_base").defer("results")

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        if digest_link.is_from_digest(object_id, request.GET.get(digest_link.PARAMETER, "")):
            return Run.objects.filter(pk=object_id).first()
        return super().get_object(request, object_id, from_field)

    def item_context(self, request: HttpRequest, item: Run) -> dict[str, Any]:
        user, knowledge_base, state = person(request), item.knowledge_base, None
        if knowledge_bases_of(user).filter(pk=knowledge_base.pk).exists():
            state = audit_state(knowledge_base, user)
            if state.run != item:
                state.lights = []
        findings = Finding.objects.visible_to(user).filter(knowledge_base=knowledge_base)
        writes = _writes_for(user, item)
        return {
            "state": state,
            "knowledge_base": knowledge_base,
            "kinds": open_by_kind(findings),
            "rates": [rate for rate in noise_rates(findings) if rate.noise],
            "writes": writes[:LISTED_WRITES],
            "unlisted_writes": len(writes[LISTED_WRITES:]),
        }

    def audit(self, run: Run) -> str:
        return str(run)

    @admin.display(description="lights at the time")
    def lights(self, run: Run) -> str:
        if run.problem:
            return badge("Could not run", "red")
        lights = map(in_owners_words, run.digest)
        badges = ((badge(f"{each['name']}: {each['state'].lower()}", each["light"]),) for each in lights)
        return format_html('<span class="k-row">{}</span>', format_html_join(" ", "{}", badges))


def _writes_for(user: User, run: Run) -> list[dict[str, Any]]:
    writes: list[dict[str, Any]] = run.results.get("writes", {}).get("rows", [])
    if user.is_superuser or not writes:
        return writes
    own = set(run.knowledge_base.notes.visible_to(user).values_list("path", flat=True))
    return [row for row in writes if row["path"] in own]


@register_panel(KnowledgeBase)
class AuditPanel(Panel):
    template = "audit/base_audit.html"

    def context(self) -> dict[str, Any]:
        return {"state": audit_state(self.item, self.user)}


@register_panel(HOME)
class LatestAuditsPanel(Panel):
    template = "audit/latest.html"
    order = 10

    def context(self) -> dict[str, Any] | None:
        states = [audit_state(knowledge_base, self.user) for knowledge_base in knowledge_bases_of(self.user)]
        return {"states": states, "overdue": timezone.now() - OVERDUE_AFTER} if states else None
