"""What the pages that delete something tell a person first."""

from collections.abc import Mapping
from typing import Any

from django.db.models import PROTECT, Model
from django.http import HttpRequest
from django.template.response import TemplateResponse

from kebivo.lib.text import count


def counted(numbers: Mapping[type[Model], int]) -> list[str]:
    """Like "3 gaps"."""
    return [
        count(number, str(model._meta.verbose_name), str(model._meta.verbose_name_plural))
        for model, number in numbers.items()
    ]


def protectors(item: Model) -> dict[type[Model], int]:
    """How many rows of each kind keep it from being deleted. Django's own page would load and list every one."""
    numbers = {}
    for relation in item._meta.get_fields(include_hidden=True):
        if getattr(relation, "on_delete", None) is PROTECT:
            field: Any = relation.remote_field
            if number := field.model._base_manager.filter(**{field.name: item}).count():
                numbers[field.model] = number
    return numbers


def deletion_page(
    page: Any, request: HttpRequest, item: Model, template: str, context: dict[str, Any]
) -> TemplateResponse:
    common = {**page.admin_site.each_context(request), "opts": page.opts, "original": item, "title": f"Delete {item}"}
    return TemplateResponse(request, template, {**common, **context})
