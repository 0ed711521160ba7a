import django.db.models.deletion
from django.db import migrations, models

import kebivo.core.models.notifications


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="delivery",
            name="facts",
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AddField(
            model_name="delivery",
            name="kind",
            field=models.CharField(blank=True, default="", max_length=40),
        ),
        migrations.AddField(
            model_name="destination",
            name="config",
            field=models.JSONField(blank=True, default=dict, verbose_name="settings"),
        ),
        migrations.AlterField(
            model_name="delivery",
            name="status",
            field=models.CharField(
                choices=[
                    ("pending", "Waiting"),
                    ("sent", "Sent"),
                    ("failed", "Failed"),
                    ("folded", "Part of a summary"),
                    ("withdrawn", "Withdrawn"),
                ],
                default="pending",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="destination",
            name="type",
            field=models.CharField(choices=kebivo.core.models.notifications.channel_choices, max_length=20),
        ),
        migrations.CreateModel(
            name="Reference",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("model", models.CharField(max_length=100)),
                ("item_id", models.CharField(max_length=40)),
                (
                    "delivery",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="references", to="core.delivery"
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["item_id"], name="references_by_item")],
            },
        ),
    ]
