import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import knowledge.models
import knowledge.validators


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("core", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="NoteText",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("text", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="KnowledgeBase",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100, unique=True)),
                (
                    "path",
                    models.CharField(
                        help_text="On the server.",
                        max_length=1000,
                        validators=[knowledge.validators.validate_absolute],
                        verbose_name="folder",
                    ),
                ),
                ("owners", models.JSONField(blank=True, default=dict, verbose_name="folder owners")),
                ("ignore", models.JSONField(blank=True, default=list)),
                ("required_fields", models.JSONField(blank=True, default=knowledge.models.usual_required_fields)),
                (
                    "stale_after_days",
                    models.PositiveIntegerField(default=90, validators=[django.core.validators.MinValueValidator(1)]),
                ),
                (
                    "tests",
                    models.CharField(
                        default="_audit/tests",
                        max_length=200,
                        validators=[knowledge.validators.validate_inner_folder],
                        verbose_name="tests folder",
                    ),
                ),
                (
                    "reports",
                    models.CharField(
                        default="_audit/reports",
                        max_length=200,
                        validators=[knowledge.validators.validate_inner_folder],
                        verbose_name="reports folder",
                    ),
                ),
                (
                    "timezone",
                    models.CharField(
                        default="UTC",
                        max_length=64,
                        validators=[knowledge.validators.validate_time_zone],
                        verbose_name="time zone",
                    ),
                ),
                (
                    "audit_at",
                    models.TimeField(
                        blank=True, help_text="Like 05:00. Leave it empty where cron runs the audit.", null=True
                    ),
                ),
                (
                    "digest_at",
                    models.TimeField(blank=True, help_text="When the five lines are posted, like 09:30.", null=True),
                ),
                ("activity", models.JSONField(blank=True, default=list, verbose_name="transcripts")),
                ("mounted_at", models.JSONField(blank=True, default=list)),
                ("read_tools", models.JSONField(blank=True, default=list)),
                ("write_tools", models.JSONField(blank=True, default=list)),
                ("metrics", models.JSONField(blank=True, default=dict)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("indexed_at", models.DateTimeField(editable=False, null=True)),
                (
                    "digest_to",
                    models.ManyToManyField(
                        blank=True, related_name="+", to="core.destination", verbose_name="digest goes to"
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        blank=True,
                        help_text="Owns what nobody else does.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="core.team",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="ProjectLink",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "knowledge_base",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="project_links",
                        to="knowledge.knowledgebase",
                    ),
                ),
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="knowledge", to="core.project"
                    ),
                ),
            ],
            options={
                "verbose_name": "knowledge base of project",
                "verbose_name_plural": "projects that answer from it",
            },
        ),
        migrations.CreateModel(
            name="Note",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("path", models.TextField()),
                ("stamp", models.CharField(max_length=80)),
                ("title", models.CharField(max_length=200)),
                ("status", models.CharField(max_length=200)),
                ("owner", models.CharField(max_length=200)),
                ("updated", models.DateField(null=True)),
                ("targets", models.TextField()),
                ("parsed", models.TextField()),
                (
                    "knowledge_base",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notes",
                        to="knowledge.knowledgebase",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="core.team"
                    ),
                ),
                (
                    "content",
                    models.ForeignKey(
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="notes",
                        to="knowledge.notetext",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("knowledge_base", "path"), name="one_note_per_path")],
            },
        ),
    ]
