import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("audit", "0003_finding_reach_and_demand"),
        ("core", "0003_references_for_earlier_deliveries"),
        ("knowledge", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="AuditRequest",
            fields=[
                (
                    "knowledge_base",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="knowledge.knowledgebase",
                    ),
                ),
                ("asked_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.AddField(
            model_name="finding",
            name="agents",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
        migrations.AddField(
            model_name="finding",
            name="identity",
            field=models.CharField(blank=True, db_default="", default="", max_length=64),
        ),
        migrations.AddField(
            model_name="finding",
            name="is_other_team_told",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="finding",
            name="muted_faults",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="finding",
            name="other_team",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="core.team"
            ),
        ),
        migrations.AlterField(
            model_name="finding",
            name="status",
            field=models.CharField(
                choices=[
                    ("open", "Open"),
                    ("fixed", "Fixed"),
                    ("acknowledged", "Acknowledged"),
                    ("unchecked", "No longer checked"),
                ],
                default="open",
                max_length=20,
            ),
        ),
    ]
