from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("audit", "0007_fix_team"),
        ("core", "0005_pauses_and_partial_mail"),
        ("knowledge", "0002_ages_and_confirmations"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="finding",
            name="accepted_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="finding",
            name="added_in",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="finding",
            name="cause",
            field=models.CharField(blank=True, db_default="", default="", max_length=300),
        ),
        migrations.AddField(
            model_name="finding",
            name="is_in_backlog",
            field=models.BooleanField(db_default=False, default=False),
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
                    ("confirmed", "Still correct"),
                ],
                default="open",
                max_length=20,
            ),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["status", "is_in_backlog", "-weight", "-id"], name="findings_backlog_last"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                condition=models.Q(("cause", ""), _negated=True),
                fields=["status", "cause"],
                name="findings_with_a_cause",
            ),
        ),
    ]
