from typing import Any

from django.http import HttpRequest
from django.shortcuts import redirect
from unfold.sites import UnfoldAdminSite

from kebivo.core.console.panels import HOME, panels_for


class ConsoleSite(UnfoldAdminSite):
    index_title = "Home"

    def index(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        return super().index(request, {**(extra_context or {}), "panels": panels_for(HOME, request)})

    def app_index(self, request: HttpRequest, app_label: str, extra_context: dict[str, Any] | None = None) -> Any:
        """Breadcrumbs lead here, but the sidebar is the only menu."""
        return redirect("admin:index")
