"""A list as CSV, with the filters, search and order that are on screen."""

from collections.abc import Iterator
from datetime import datetime
from html import unescape
from typing import Any

from django.contrib.admin.utils import label_for_field, lookup_field
from django.db.models import QuerySet
from django.utils.html import strip_tags
from django.utils.safestring import SafeString
from django.utils.text import capfirst

from kebivo.core.links import console_url
from kebivo.lib.csv_files import csv_line


def csv_lines(page: Any, rows: QuerySet[Any]) -> Iterator[str]:
    columns = page.export_columns or page.list_display
    headings = [capfirst(str(label_for_field(name, page.model, page))) for name in columns]
    # The mark tells Excel that the file is UTF-8.
    yield "\ufeff" + csv_line([*headings, "Link"])
    for row in rows.iterator(chunk_size=500):
        yield csv_line([*(_text(*lookup_field(name, row, page)) for name in columns), console_url(row)])


def _text(field: Any, attribute: Any, value: Any) -> str:
    if isinstance(value, SafeString):
        return unescape(strip_tags(value.replace("<br>", " — "))).strip()
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None:
        return ""
    if field and field.choices:
        return str(dict(field.flatchoices).get(value, value))
    return str(value)
