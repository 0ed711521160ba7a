from collections.abc import Iterable, Mapping
from typing import Any

from django import template

from audit.reporting.plain_lights import in_owners_words

register = template.Library()


@register.filter
def plainly(lines: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    return [in_owners_words(line) for line in lines]
