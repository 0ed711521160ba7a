from typing import Any

from django.db import migrations, models

# How 0.8.0 made a finding's weight: its kind's, plus its reach, plus 200 when in demand. Only these kinds had either.
KIND_WEIGHTS = {"unreadable_note": 50, "front_matter_invalid": 45, "stale_note": 35, "front_matter_missing": 30}
IN_DEMAND = 200


def split_weights(apps: Any, schema_editor: Any) -> None:
    findings = apps.get_model("audit", "Finding").objects
    for code, own in KIND_WEIGHTS.items():
        of_kind = findings.filter(code=code, weight__gt=own)
        of_kind.filter(weight__lt=IN_DEMAND).update(reach=models.F("weight") - own)
        of_kind.filter(weight__gte=IN_DEMAND + own).update(
            is_in_demand=True, reach=models.F("weight") - own - IN_DEMAND
        )


class Migration(migrations.Migration):
    dependencies = [("audit", "0002_initial")]

    operations = [
        migrations.AddField(model_name="finding", name="reach", field=models.PositiveIntegerField(default=0)),
        migrations.AddField(model_name="finding", name="is_in_demand", field=models.BooleanField(default=False)),
        migrations.RunPython(split_weights, migrations.RunPython.noop),
    ]
