from datetime import datetime
from typing import Any

from django import template
from django.forms import BoundField
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from kebivo.console.badges import badge
from kebivo.console.projects import has_several_projects
from kebivo.core.links import console_path
from kebivo.core.models import Project

register = template.Library()
register.filter("page", console_path)
register.simple_tag(badge)


@register.filter
def rows(field: BoundField, number: int) -> SafeString:
    """A textarea of another height."""
    return field.as_widget(attrs={"rows": str(number)})


@register.simple_tag
def in_project(project: Project) -> str:
    return f" in {project}" if has_several_projects() else ""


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
