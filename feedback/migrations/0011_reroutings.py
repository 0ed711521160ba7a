import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import kebivo.core.ids


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0008_judge"),
        ("feedback", "0010_topics"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="rule",
            name="by_note",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="Its destinations are also told of gaps that reach its team by their closest note, with any tags.",
                verbose_name="also for gaps routed by note",
            ),
        ),
        migrations.CreateModel(
            name="Rerouting",
            fields=[
                (
                    "id",
                    models.UUIDField(default=kebivo.core.ids.new_id, editable=False, primary_key=True, serialize=False),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("searching", "Being previewed"),
                            ("previewed", "Previewed"),
                            ("moving", "Being moved"),
                            ("moved", "Moved"),
                            ("undoing", "Being undone"),
                            ("undone", "Undone"),
                        ],
                        default="searching",
                        max_length=10,
                    ),
                ),
                ("total", models.PositiveIntegerField(default=0)),
                ("done", models.PositiveIntegerField(default=0)),
                ("searched_until", models.UUIDField(null=True)),
                ("is_by_words", models.BooleanField(default=False)),
                ("waits_because", models.TextField(blank=True)),
                ("next_try_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="previewed")),
                (
                    "by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="reroutings", to="core.project"
                    ),
                ),
            ],
            options={
                "verbose_name": "routing of the backlog",
                "verbose_name_plural": "routings of the backlog",
            },
        ),
        migrations.CreateModel(
            name="ReroutedGap",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("stays", "Stays"),
                            ("planned", "Planned"),
                            ("changed", "Changed"),
                            ("moved", "Moved"),
                            ("kept", "Kept"),
                            ("undone", "Undone"),
                        ],
                        max_length=10,
                    ),
                ),
                ("reason", models.CharField(max_length=20)),
                ("from_teams", models.TextField(blank=True)),
                ("to_team", models.BigIntegerField(null=True)),
                ("note_path", models.TextField(blank=True)),
                ("since", models.TextField(blank=True)),
                ("before", models.JSONField(null=True)),
                ("moved_at", models.DateTimeField(null=True)),
                (
                    "group",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="feedback.gapgroup"
                    ),
                ),
                (
                    "rerouting",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="gaps",
                        to="feedback.rerouting",
                    ),
                ),
            ],
            options={
                "verbose_name": "gap of a preview",
                "verbose_name_plural": "gaps of a preview",
            },
        ),
        migrations.AddConstraint(
            model_name="rerouting",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "searching")), fields=("project",), name="one_preview_at_a_time"
            ),
        ),
        migrations.AddIndex(
            model_name="reroutedgap",
            index=models.Index(fields=["rerouting", "outcome"], name="rerouted_by_outcome"),
        ),
        migrations.AddConstraint(
            model_name="reroutedgap",
            constraint=models.UniqueConstraint(fields=("rerouting", "group"), name="one_outcome_per_gap"),
        ),
    ]
