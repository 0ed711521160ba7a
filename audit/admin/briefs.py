"""The page of a brief, its download, and the way to it from a gap."""

from typing import Any
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import admin
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.safestring import mark_safe
from django.utils.text import slugify

from audit.briefs.drafts import MOST_DRAFTS, drafts_for, retry_drafts
from audit.briefs.gathering import Item, gaps_named, gather
from audit.briefs.links import MOST_GAPS, brief_path
from audit.briefs.markdown import Brief, as_markdown, body_of
from audit.models import Draft
from feedback.gaps.models import GapGroup
from feedback.topics.names import names_for
from kebivo.console.access import may_act, person
from kebivo.console.panels import Panel, register_panel
from kebivo.core.blanking import REMOVED
from kebivo.core.llm.uses import is_judge_on_for
from kebivo.core.models import User
from kebivo.lib.text import count, one_line
from knowledge.rendering.html import TooComplex, render

ON_DRAFTS = "A draft has only sentences that the notes give, and a marked blank for each fact that they don't."
NOT_SENT = "Questions that Kebivo found in conversations get no draft, as the judge may not be sent conversations."


class BriefForm(forms.Form):
    more = forms.IntegerField(required=False, min_value=0)

    def clean(self) -> dict[str, Any]:
        named = self.data.getlist("gap")  # type: ignore[attr-defined]
        gaps: list[UUID] = [forms.UUIDField().clean(each) for each in named[:MOST_GAPS]]
        return {"gaps": gaps, "more": (self.cleaned_data.get("more") or 0) + len(named[MOST_GAPS:])}


def brief_page(request: HttpRequest) -> HttpResponse:
    brief = _brief_for(request)
    if request.method == "POST":
        retry_drafts(brief.drafts.values())
        return redirect(request.get_full_path())
    markdown = as_markdown(brief, site=settings.BASE_URL)
    if "download" in request.GET:
        saved_as = {"Content-Disposition": f'attachment; filename="{slugify(f"brief {brief.title[:60]}")}.md"'}
        return HttpResponse(markdown, content_type="text/markdown; charset=utf-8", headers=saved_as)
    states = {draft.state for draft in brief.drafts.values()}
    context = {
        **admin.site.each_context(request),
        "opts": GapGroup._meta,
        "title": f"Brief: {brief.title}",
        "markdown": markdown,
        "html": _as_html(brief),
        "is_drafting": Draft.State.WAITING in states,
        "may_retry": Draft.State.FAILED in states and may_act(request),
    }
    return TemplateResponse(request, "audit/brief.html", context)


def _as_html(brief: Brief) -> str:
    """Empty for one that is too long, whose Markdown is then shown."""
    try:
        return mark_safe(render(body_of(brief, site=""), address_of=lambda target: target))
    except TooComplex:
        return ""


def _brief_for(request: HttpRequest) -> Brief:
    form, user = BriefForm(request.GET), person(request)
    if not form.is_valid():
        raise Http404
    gaps, is_partial = gaps_named(form.cleaned_data["gaps"], user)
    if not gaps:
        raise Http404
    items, drafts, remarks = gather(gaps, user), {}, []
    if more := form.cleaned_data["more"]:
        remarks.append(f"This brief has the most pressing gaps, and leaves out {count(more, 'other')}.")
    if is_partial:
        remarks.append("Some of the gaps that this link names are gone or aren't your teams', and are left out.")
    if is_judge_on_for("notes") and (
        open_ones := [item for item in items if item.work and item.gap.question != REMOVED]
    ):
        drafts = drafts_for(open_ones[:MOST_DRAFTS], may_ask=may_act(request))
        if len(drafts) < len(open_ones[:MOST_DRAFTS]):
            remarks.append(NOT_SENT)
        if not may_act(request):
            drafts = {pk: draft for pk, draft in drafts.items() if draft.pk}
        if drafts:
            remarks.append(ON_DRAFTS)
        if drafts and len(open_ones) > MOST_DRAFTS:
            remarks.append(f"Only the first {MOST_DRAFTS} gaps get a draft here. Each gap has a brief of its own.")
    return Brief(_title_of(items, user), items, drafts, remarks)


def _title_of(items: list[Item], user: User) -> str:
    if len(items) == 1:
        return one_line(items[0].gap.question, 200)
    first, *others = {item.gap.topic_id for item in items}
    name = names_for([first], user).get(first) if first and not others else ""
    note, *other_notes = {item.note for item in items}
    return name or count(len(items), "question") + (f" on {note}" if note and not other_notes else "")


@register_panel(GapGroup)
class BriefPanel(Panel):
    item: GapGroup
    template = "audit/brief_link.html"
    order = 25

    def context(self) -> dict[str, Any] | None:
        """Anyone else finds the brief under "Next step"."""
        return {"brief": brief_path([self.item.pk])} if self.item.is_unfinished and self.user.is_read_only else None
