from typing import Any

from django.db import migrations

BATCH = 1_000


def name_agents(apps: Any, schema_editor: Any) -> None:
    """Lists each finding's agents, and gives a metric conflict to its other agent's team too."""
    findings = apps.get_model("audit", "Finding").objects
    teams = dict(apps.get_model("core", "Agent").objects.values_list("name", "team"))
    defaults = dict(apps.get_model("knowledge", "KnowledgeBase").objects.values_list("pk", "team"))
    ids = list(findings.exclude(check_name="notes").values_list("pk", flat=True))
    for start in range(0, len(ids), BATCH):
        batch = list(findings.filter(pk__in=ids[start : start + BATCH]))
        for finding in batch:
            sides = [side["agent"] for side in finding.details.get("sides", ())]
            names = dict.fromkeys(filter(None, [*(place.get("agent") for place in finding.places), *sides]))
            finding.agents = "\n" + "".join(f"{name}\n" for name in names)
            if sides and not finding.handed_to_id:
                other = teams.get(sides[0]) or defaults[finding.knowledge_base_id]
                finding.other_team_id = None if other == finding.team_id else other
        findings.bulk_update(batch, ["agents", "other_team"])


class Migration(migrations.Migration):
    dependencies = [("audit", "0004_two_teams_and_audit_requests")]

    operations = [migrations.RunPython(name_agents, migrations.RunPython.noop)]
