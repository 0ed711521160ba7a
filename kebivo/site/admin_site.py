from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import HttpRequest
from django.shortcuts import redirect, render
from django.urls import URLPattern, path
from unfold.sites import UnfoldAdminSite

from kebivo.console.panels import HOME, PROGRESS, panels_of, render_panels

OWN_AFFAIRS = ("logout", "password_change", "me")


def _panels(page: str, request: Any) -> list[str]:
    return render_panels(panels_of(page, request.user, data=request.GET if page == PROGRESS else None), request)


class ConsoleSite(UnfoldAdminSite):
    """It is made before the apps' models have loaded, so whatever needs them is imported inside its methods."""

    index_title = "Home"
    login_template = "site/sign_in.html"

    def admin_view(self, view: Callable[..., Any], cacheable: bool = False) -> Any:
        """Every page passes through here, so on none can a read-only person, or a second click, change anything."""
        from kebivo.console.sending_once import answer_once

        @wraps(view)
        def guarded(request: Any, *args: Any, **kwargs: Any) -> Any:
            is_change = request.method not in ("GET", "HEAD") and request.resolver_match.url_name not in OWN_AFFAIRS
            if is_change and request.user.is_read_only:
                return render(request, "console/read_only.html", status=403)
            return answer_once(request, lambda: view(request, *args, **kwargs))

        return super().admin_view(guarded, cacheable)

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        from kebivo.core.jobs.heartbeat import health

        return {**super().each_context(request), "worker_health": health}

    def extra_urls(self) -> list[URLPattern]:
        from audit.admin.answered import answered_page
        from audit.admin.briefs import brief_page
        from audit.admin.spot_checks import spot_checks_page
        from audit.admin.write_next import write_next_page
        from kebivo.console.admin.judge import judge_page
        from kebivo.console.menu import all_pages
        from kebivo.console.work_items import undo_view
        from kebivo.site.accounts.own_settings import own_settings
        from kebivo.site.connecting.pages import connect_page, connection_page

        return [
            path("progress/", self.admin_view(self.progress), name="progress"),
            path("answered/", self.admin_view(answered_page), name="answered"),
            path("brief/", self.admin_view(brief_page), name="brief"),
            path("write-next/", self.admin_view(write_next_page), name="write_next"),
            path("spot-checks/", self.admin_view(spot_checks_page), name="spot_checks"),
            path("judge/", self.admin_view(judge_page), name="judge"),
            path("connect/", self.admin_view(connect_page), name="connect"),
            path("connect/<uuid:pk>/", self.admin_view(connection_page), name="connection"),
            path("me/", self.admin_view(own_settings), name="me"),
            path("pages/", self.admin_view(all_pages), name="pages"),
            path("undo/<uuid:pk>/", self.admin_view(undo_view), name="undo"),
        ]

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        from kebivo.site.accounts.login import SignInForm, sign_in

        self.login_form = SignInForm
        return sign_in(request, super().login)

    def logout(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        response = super().logout(request, extra_context)
        if not request.user.is_authenticated:
            messages.success(request, "You have signed out.")
        return response

    def index(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        return super().index(request, {**(extra_context or {}), "panels": _panels(HOME, request)})

    def progress(self, request: HttpRequest) -> Any:
        context = {**self.each_context(request), "title": "Progress", "panels": _panels(PROGRESS, request)}
        return render(request, "site/progress.html", context)

    def app_index(self, request: HttpRequest, app_label: str, extra_context: dict[str, Any] | None = None) -> Any:
        """Breadcrumbs lead here, but the sidebar is the only menu."""
        return redirect("admin:index")
