"""Whether the judge is on, what it may be sent, and what it has cost."""

from typing import Any

from django.conf import settings
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from kebivo.console.menu import MenuEntry, add_page
from kebivo.console.panels import HOME, Panel, register_panel
from kebivo.core.llm.standing import DAYS, standing
from kebivo.core.models import JudgeDay, User


def _in_use(user: User) -> QuerySet[Any]:
    """Once it is set, though it may not have been asked anything yet."""
    return User.objects.all() if settings.LLM_URL else JudgeDay.objects.all()


ABOUT = "A language model of your own, which makes the checks sharper. See whether it is on, and what it has cost."
add_page("admin:judge", MenuEntry("Set-up", "The judge", "gavel", 90, ABOUT, _in_use), for_administrators=True)


def judge_page(request: HttpRequest) -> HttpResponse:
    if not request.user.is_superuser:
        raise PermissionDenied
    judge = standing()
    full_bar = max(1, judge.budget, *(day.tokens for day in judge.days))
    context = {"title": "The judge", "judge": judge, "full_bar": full_bar, "days_shown": DAYS}
    return render(request, "console/judge.html", {**admin.site.each_context(request), **context})


@register_panel(HOME)
class FailingJudgePanel(Panel):
    template = "console/judge_failing.html"
    order = 11

    def context(self) -> dict[str, Any] | None:
        if not self.user.is_superuser:
            return None
        judge = standing()
        return {"day": judge.last_problem} if judge.is_failing else None
