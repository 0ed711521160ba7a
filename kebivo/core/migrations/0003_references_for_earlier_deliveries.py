"""A delivery of 0.8.0 names its subjects only in its key and its links. This reads them once, for erasure."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.db import migrations

LINK = re.compile(r"/admin/([a-z]{1,20})/([a-z]{1,40})/([0-9a-f-]{1,36})/change/")
BATCH = 2_000


def subjects(key: str, url: str, text: str) -> list[tuple[str, str]]:
    """A report's own notice links to its gap, but quotes only the report."""
    if report := re.fullmatch(r"report:([0-9a-f-]{36})", key):
        return [("feedback.report", report[1])]
    return list(dict.fromkeys((f"{app}.{model}", pk) for app, model, pk in LINK.findall(f"{url} {text}")))


def add_references(apps: Any, schema_editor: Any) -> None:
    Delivery, Reference = apps.get_model("core", "Delivery"), apps.get_model("core", "Reference")
    deliveries = Delivery.objects.filter(kind="").values_list("pk", "key", "url", "text")
    references: Iterator[Any] = (
        Reference(delivery_id=pk, model=model, item_id=item_id)
        for pk, key, url, text in deliveries.iterator(BATCH)
        for model, item_id in subjects(key, url, text)
    )
    while batch := list(islice(references, BATCH)):
        Reference.objects.bulk_create(batch)


class Migration(migrations.Migration):
    dependencies = [("core", "0002_notices_by_reference")]

    operations = [migrations.RunPython(add_references, migrations.RunPython.noop)]
