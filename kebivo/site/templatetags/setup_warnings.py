"""Puts each warning about the set-up above the pages of what it is about."""

from typing import Any

from django import template
from django.contrib import admin

from kebivo.site.setup_warnings.find import CHECKS, setup_warnings

register = template.Library()


@register.inclusion_tag("site/setup_warnings.html", takes_context=True)
def page_warnings(context: template.Context) -> dict[str, Any]:
    """Of the rows that this list or form could show to this person."""
    request, options, shown = context.get("request"), context.get("opts"), context.get("original")
    if not (request and options and options.model in CHECKS) or context.get("add"):
        return {}
    warnings = [each for each in setup_warnings(options.model) if shown in (None, each.item)]
    if not warnings:
        return {}
    visible = set(admin.site.get_model_admin(options.model).get_queryset(request).values_list("pk", flat=True))
    return {"warnings": [each for each in warnings if each.item.pk in visible]}
