from datetime import datetime
from typing import Any

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from kebivo.core.links import console_path

register = template.Library()
register.filter("page", console_path)

TONES = {
    "bad": ("failed", "escalated", "red", "error", "unexplained"),
    "warn": ("open", "pending", "amber", "new"),
    "good": ("resolved", "sent", "green", "passed", "fixed", "succeeded"),
    "busy": ("in_progress", "correcting", "routing", "running"),
}


@register.simple_tag
def badge(label: str, state: str = "") -> SafeString:
    tone = next((tone for tone, states in TONES.items() if state in states), "plain")
    return format_html('<span class="k-badge k-{}">{}</span>', tone, label)


@register.filter
def as_time(text: str) -> datetime:
    return datetime.fromisoformat(text)


@register.filter
def readable(value: Any) -> SafeString:
    """A JSON value as labelled text, without JSON's punctuation."""
    if isinstance(value, dict) and value:
        pairs = ((str(key).replace("_", " "), readable(inner)) for key, inner in value.items())
        return format_html('<dl class="k-facts">{}</dl>', format_html_join("", "<dt>{}</dt><dd>{}</dd>", pairs))
    if isinstance(value, list) and value:
        return format_html(
            '<ul class="k-list">{}</ul>', format_html_join("", "<li>{}</li>", ((readable(v),) for v in value))
        )
    if isinstance(value, bool):
        value = "yes" if value else "no"
    return format_html('<span class="k-text">{}</span>', "nothing" if value in (None, "", [], {}) else value)
