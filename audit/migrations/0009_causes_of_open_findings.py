"""A finding about a reply is never found again, so no later audit would give it its cause."""

import hashlib
from typing import Any

from django.db import migrations

SAME_FOR_ANY_AGENT = ("broken_citation", "read_failure")
SAME_FOR_ONE_AGENT = ("server_path", "model_name", "custom_rule")
REMOVED = "(text removed)"


def fill_causes(apps: Any, schema_editor: Any) -> None:
    findings = apps.get_model("audit", "Finding").objects
    repeatable = findings.filter(status="open", code__in=SAME_FOR_ANY_AGENT + SAME_FOR_ONE_AGENT)
    rows = list(repeatable.exclude(message=REMOVED).only("code", "message", "places"))
    for finding in rows:
        agent = finding.places[0].get("agent") if finding.code in SAME_FOR_ONE_AGENT else ""
        text = f"{finding.code}\n{agent}\n{finding.message}"
        finding.cause = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:40]
    findings.bulk_update(rows, ["cause"], batch_size=500)


class Migration(migrations.Migration):
    dependencies = [("audit", "0008_causes_and_backlog")]

    operations = [migrations.RunPython(fill_causes, migrations.RunPython.noop)]
