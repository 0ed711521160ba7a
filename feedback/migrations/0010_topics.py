import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import kebivo.core.ids


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0008_judge"),
        ("feedback", "0009_coverage"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="gapgroup",
            name="is_topic_by_hand",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="gapgroup",
            name="subject",
            field=models.CharField(blank=True, db_default="", default="", max_length=80),
        ),
        migrations.AddField(
            model_name="gapgroup",
            name="subject_fit",
            field=models.FloatField(db_default=0, default=0),
        ),
        migrations.CreateModel(
            name="Topic",
            fields=[
                (
                    "id",
                    models.UUIDField(default=kebivo.core.ids.new_id, editable=False, primary_key=True, serialize=False),
                ),
                ("name", models.CharField(default="Unnamed topic", max_length=80)),
                ("is_named_by_hand", models.BooleanField(default=False)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="topics", to="core.project"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="gapgroup",
            name="topic",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="gaps",
                to="feedback.topic",
            ),
        ),
        migrations.AddIndex(
            model_name="gapgroup",
            index=models.Index(fields=["topic", "project"], name="groups_by_topic"),
        ),
    ]
