"""The page of a brief."""

from django import forms
from django.contrib import admin
from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from audit.briefs.links import MOST_GAPS
from feedback.gaps.models import GapGroup
from kebivo.console.access import person


def brief_page(request: HttpRequest) -> HttpResponse:
    try:
        ids = [forms.UUIDField().clean(each) for each in request.GET.getlist("gap")[:MOST_GAPS]]
    except forms.ValidationError:
        raise Http404 from None
    if not (gaps := list(GapGroup.objects.visible_to(person(request)).filter(pk__in=ids))):
        raise Http404
    context = {**admin.site.each_context(request), "opts": GapGroup._meta, "title": "Brief", "gaps": gaps}
    return TemplateResponse(request, "audit/brief.html", context)
