import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import kebivo.core.ids
import kebivo.core.secrets


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("core", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="GapGroup",
            fields=[
                (
                    "id",
                    models.UUIDField(default=kebivo.core.ids.new_id, editable=False, primary_key=True, serialize=False),
                ),
                (
                    "event_type",
                    models.CharField(
                        choices=[
                            ("knowledge_gap", "Knowledge gap"),
                            ("knowledge_correction", "Submitted correction (unverified)"),
                        ],
                        default="knowledge_gap",
                        max_length=30,
                        verbose_name="type",
                    ),
                ),
                ("question", models.TextField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("in_progress", "In progress"),
                            ("resolved", "Resolved"),
                            ("dismissed", "Dismissed"),
                        ],
                        default="open",
                        max_length=20,
                    ),
                ),
                ("occurrence_count", models.PositiveIntegerField(default=0, verbose_name="times asked")),
                ("reopen_count", models.PositiveIntegerField(default=0)),
                ("first_seen_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="first asked")),
                ("last_seen_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="last asked")),
                ("resolved_at", models.DateTimeField(blank=True, null=True)),
                (
                    "resolution",
                    models.TextField(
                        blank=True, help_text="The note on the latest fix, kept when the group comes back."
                    ),
                ),
                (
                    "merged_into",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="feedback.gapgroup",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="gap_groups",
                        to="core.project",
                    ),
                ),
                ("teams", models.ManyToManyField(blank=True, related_name="gap_groups", to="core.team")),
            ],
            options={
                "verbose_name": "gap",
            },
        ),
        migrations.CreateModel(
            name="Fingerprint",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("version", models.PositiveSmallIntegerField()),
                ("digest", models.CharField(max_length=64)),
                ("question", models.TextField()),
                (
                    "match_method",
                    models.CharField(
                        choices=[
                            ("exact", "Same wording"),
                            ("similar", "Same meaning"),
                            ("manual", "Moved by a person"),
                        ],
                        default="exact",
                        max_length=10,
                    ),
                ),
                ("is_lead", models.BooleanField(default=False)),
                ("model", models.CharField(blank=True, max_length=500)),
                ("serial", models.PositiveBigIntegerField(default=0)),
                ("vector", models.BinaryField(default=b"")),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="core.project"
                    ),
                ),
                (
                    "group",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="fingerprints", to="feedback.gapgroup"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="GroupChange",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("opened", "First reported"),
                            ("started", "Marked in progress"),
                            ("resolved", "Resolved"),
                            ("dismissed", "Dismissed"),
                            ("reopened", "Reopened"),
                            ("merged", "Another gap was merged into it"),
                            ("split", "Wordings were split off"),
                            ("undone", "Undone"),
                            ("flagged", "The fix may no longer hold"),
                        ],
                        max_length=20,
                    ),
                ),
                ("text", models.TextField(blank=True)),
                ("undo", models.JSONField(blank=True, null=True)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "actor",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "group",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="history", to="feedback.gapgroup"
                    ),
                ),
            ],
            options={
                "ordering": ["at", "id"],
            },
        ),
        migrations.CreateModel(
            name="GroupTag",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(db_index=True, max_length=64)),
                (
                    "group",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tags",
                        to="feedback.gapgroup",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Likeness",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("cosine", models.FloatField()),
                (
                    "one",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="feedback.fingerprint",
                    ),
                ),
                (
                    "other",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="feedback.fingerprint"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Listener",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("weekly", models.BooleanField()),
                (
                    "destination",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="core.destination"
                    ),
                ),
                (
                    "group",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="listeners",
                        to="feedback.gapgroup",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Pipeline",
            fields=[
                (
                    "id",
                    models.UUIDField(default=kebivo.core.ids.new_id, editable=False, primary_key=True, serialize=False),
                ),
                ("name", models.CharField(max_length=100)),
                (
                    "default_feedback_handler",
                    models.CharField(
                        choices=[
                            ("human", "A person"),
                            ("ai_correction", "A correction run"),
                            ("ai_correction_with_human_review", "A correction run, then a person"),
                        ],
                        default="human",
                        max_length=40,
                        verbose_name="rejections go to",
                    ),
                ),
                (
                    "runner_type",
                    models.CharField(
                        blank=True,
                        choices=[("langgraph", "A LangGraph Server"), ("local", "A graph in Kebivo's worker")],
                        max_length=20,
                        verbose_name="corrections run on",
                    ),
                ),
                ("url", kebivo.core.secrets.SecretField(blank=True)),
                ("api_key", kebivo.core.secrets.SecretField(blank=True)),
                ("assistant", models.CharField(blank=True, max_length=200)),
                (
                    "graph",
                    models.CharField(
                        blank=True, help_text="A name that ops have listed in KEBIVO_GRAPHS.", max_length=100
                    ),
                ),
                (
                    "timeout",
                    models.PositiveIntegerField(
                        default=1800,
                        help_text="Seconds that a correction may take.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(86400),
                        ],
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="pipelines",
                        to="core.project",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="core.team",
                    ),
                ),
                (
                    "to",
                    models.ManyToManyField(
                        blank=True,
                        help_text="With none, the team's members get mail.",
                        related_name="+",
                        to="core.destination",
                        verbose_name="destinations",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Gate",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("gate_id", models.CharField(max_length=255, verbose_name="name")),
                (
                    "feedback_handler",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("human", "A person"),
                            ("ai_correction", "A correction run"),
                            ("ai_correction_with_human_review", "A correction run, then a person"),
                        ],
                        max_length=40,
                        verbose_name="its rejections go to",
                    ),
                ),
                ("reject_target", models.CharField(blank=True, max_length=255, verbose_name="node to go back to")),
                (
                    "pipeline",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="gates",
                        to="feedback.pipeline",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Eval",
            fields=[
                (
                    "id",
                    models.UUIDField(default=kebivo.core.ids.new_id, editable=False, primary_key=True, serialize=False),
                ),
                ("name", models.CharField(max_length=100)),
                ("eval_type", models.CharField(max_length=20, verbose_name="check")),
                ("config", models.JSONField(default=dict)),
                ("node_id", models.CharField(blank=True, max_length=255, verbose_name="only for the node")),
                ("is_active", models.BooleanField(default=True, verbose_name="live")),
                (
                    "pipeline",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="evals",
                        to="feedback.pipeline",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="PipelineRun",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("run_id", models.UUIDField(default=kebivo.core.ids.new_id)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("running", "Running"),
                            ("interrupted", "Interrupted"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                        ],
                        default="pending",
                        max_length=20,
                    ),
                ),
                ("input", models.JSONField()),
                ("output", models.JSONField(null=True)),
                ("config", models.JSONField(default=dict)),
                ("metadata", models.JSONField(default=dict)),
                ("thread_id", models.CharField(blank=True, max_length=255)),
                ("error", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("depth", models.PositiveSmallIntegerField(default=0)),
                ("due_at", models.DateTimeField(db_index=True, null=True)),
                (
                    "parent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="feedback.pipelinerun",
                    ),
                ),
                (
                    "pipeline",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="runs", to="feedback.pipeline"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="core.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Rejection",
            fields=[
                (
                    "id",
                    models.UUIDField(default=kebivo.core.ids.new_id, editable=False, primary_key=True, serialize=False),
                ),
                ("gate_id", models.CharField(max_length=255, verbose_name="gate")),
                ("producing_node_id", models.CharField(max_length=255, verbose_name="node")),
                ("producing_agent_id", models.CharField(blank=True, max_length=255)),
                ("rejected_by", models.CharField(blank=True, max_length=255)),
                ("rejection_reason", models.TextField(verbose_name="reason")),
                ("rejected_output", models.JSONField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Waiting for a person"),
                            ("routing", "Being routed"),
                            ("correcting", "Being corrected"),
                            ("escalated", "Escalated"),
                            ("resolved", "Resolved"),
                            ("dismissed", "Dismissed"),
                        ],
                        default="pending",
                        max_length=20,
                    ),
                ),
                (
                    "handler",
                    models.CharField(
                        choices=[
                            ("human", "A person"),
                            ("ai_correction", "A correction run"),
                            ("ai_correction_with_human_review", "A correction run, then a person"),
                        ],
                        max_length=40,
                        verbose_name="goes to",
                    ),
                ),
                ("reject_target", models.CharField(blank=True, max_length=255)),
                ("annotation", models.TextField(blank=True)),
                ("cause", models.TextField(blank=True)),
                ("version", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="rejected")),
                ("corrected_output", models.JSONField(null=True)),
                ("needs_human_review", models.BooleanField(default=False)),
                ("correction_accepted", models.BooleanField(default=False)),
                ("needs_person", models.BooleanField(default=True)),
                ("needs_detection", models.BooleanField(default=True)),
                ("eval_gap", models.BooleanField(null=True)),
                ("eval_results", models.JSONField(default=list)),
                ("draft", models.JSONField(null=True)),
                (
                    "correction_run",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="feedback.pipelinerun",
                    ),
                ),
                (
                    "pipeline",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rejections",
                        to="feedback.pipeline",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rejections",
                        to="core.project",
                    ),
                ),
                (
                    "published",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="origin",
                        to="feedback.eval",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rejections",
                        to="feedback.pipelinerun",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="pipelinerun",
            name="corrects",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="corrections",
                to="feedback.rejection",
            ),
        ),
        migrations.CreateModel(
            name="Proposal",
            fields=[],
            options={
                "verbose_name": "eval proposal",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("feedback.rejection",),
        ),
        migrations.CreateModel(
            name="RejectionChange",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Waiting for a person"),
                            ("routing", "Being routed"),
                            ("correcting", "Being corrected"),
                            ("escalated", "Escalated"),
                            ("resolved", "Resolved"),
                            ("dismissed", "Dismissed"),
                        ],
                        max_length=20,
                    ),
                ),
                ("what", models.CharField(max_length=100)),
                ("actor", models.CharField(blank=True, max_length=300)),
                ("text", models.TextField(blank=True)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "rejection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="history", to="feedback.rejection"
                    ),
                ),
            ],
            options={
                "ordering": ["at", "id"],
            },
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                (
                    "id",
                    models.UUIDField(default=kebivo.core.ids.new_id, editable=False, primary_key=True, serialize=False),
                ),
                (
                    "event_type",
                    models.CharField(
                        choices=[
                            ("knowledge_gap", "Knowledge gap"),
                            ("knowledge_correction", "Submitted correction (unverified)"),
                        ],
                        default="knowledge_gap",
                        max_length=30,
                    ),
                ),
                ("question", models.TextField()),
                ("correction", models.TextField(blank=True)),
                ("source_reference", models.TextField(blank=True)),
                ("previous_answer", models.TextField(blank=True)),
                ("context", models.TextField(blank=True)),
                ("agent_id", models.CharField(blank=True, max_length=128)),
                ("conversation_id", models.CharField(blank=True, max_length=256)),
                ("source_event_id", models.CharField(blank=True, max_length=256)),
                ("user_reference", models.CharField(blank=True, max_length=256)),
                ("tags", models.JSONField(blank=True, default=list)),
                ("metadata", models.JSONField(blank=True, default=dict)),
                (
                    "source",
                    models.CharField(
                        choices=[("rest", "REST"), ("mcp", "MCP"), ("import", "Import")], default="rest", max_length=10
                    ),
                ),
                ("import_key", models.CharField(blank=True, max_length=64)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "state",
                    models.CharField(
                        choices=[("pending", "Pending"), ("grouped", "Grouped"), ("test", "Test")],
                        default="pending",
                        max_length=10,
                    ),
                ),
                (
                    "fingerprint",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="reports",
                        to="feedback.fingerprint",
                    ),
                ),
                (
                    "group",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="reports",
                        to="feedback.gapgroup",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="reports",
                        to="core.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Rule",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                ("position", models.PositiveIntegerField(default=0, help_text="Rules run from the lowest number up.")),
                (
                    "tags",
                    models.JSONField(blank=True, default=list, help_text="With no tags, the rule matches everything."),
                ),
                (
                    "match",
                    models.CharField(
                        choices=[("any", "Any of the tags"), ("all", "All of the tags")], default="any", max_length=3
                    ),
                ),
                (
                    "event_types",
                    models.JSONField(
                        blank=True, default=list, help_text="With none, both match.", verbose_name="report types"
                    ),
                ),
                (
                    "notify",
                    models.CharField(
                        choices=[
                            ("new_groups", "When a question is new, or comes back"),
                            ("every_report", "On every report"),
                            ("weekly_digest", "In a weekly digest"),
                        ],
                        default="new_groups",
                        max_length=20,
                    ),
                ),
                ("continues", models.BooleanField(default=False, verbose_name="try later rules too")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="rules", to="core.project"
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="core.team",
                    ),
                ),
                (
                    "to",
                    models.ManyToManyField(
                        blank=True, related_name="+", to="core.destination", verbose_name="destinations"
                    ),
                ),
            ],
            options={
                "verbose_name": "routing rule",
                "ordering": ["position", "id"],
            },
        ),
        migrations.AddIndex(
            model_name="gapgroup",
            index=models.Index(fields=["status", "-occurrence_count", "-last_seen_at", "-id"], name="groups_inbox"),
        ),
        migrations.AddIndex(
            model_name="gapgroup",
            index=models.Index(fields=["project", "status", "-occurrence_count", "-id"], name="groups_most_asked"),
        ),
        migrations.AddIndex(
            model_name="gapgroup",
            index=models.Index(fields=["project", "status", "-last_seen_at", "-id"], name="groups_latest"),
        ),
        migrations.AddConstraint(
            model_name="gapgroup",
            constraint=models.CheckConstraint(
                condition=models.Q(("status__in", ["open", "in_progress", "resolved", "dismissed", "merged"])),
                name="known_group_status",
            ),
        ),
        migrations.AddIndex(
            model_name="fingerprint",
            index=models.Index(fields=["project", "model", "serial"], name="wordings_by_model"),
        ),
        migrations.AddConstraint(
            model_name="fingerprint",
            constraint=models.UniqueConstraint(fields=("project", "version", "digest"), name="one_group_per_wording"),
        ),
        migrations.AddIndex(
            model_name="groupchange",
            index=models.Index(fields=["kind", "at"], name="group_changes_by_time"),
        ),
        migrations.AddConstraint(
            model_name="grouptag",
            constraint=models.UniqueConstraint(fields=("group", "name"), name="one_tag_per_group"),
        ),
        migrations.AddConstraint(
            model_name="likeness",
            constraint=models.UniqueConstraint(fields=("one", "other"), name="one_likeness"),
        ),
        migrations.AddConstraint(
            model_name="listener",
            constraint=models.UniqueConstraint(fields=("group", "destination", "weekly"), name="one_listener"),
        ),
        migrations.AddConstraint(
            model_name="pipeline",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="one_pipeline_per_name"),
        ),
        migrations.AddConstraint(
            model_name="gate",
            constraint=models.UniqueConstraint(fields=("pipeline", "gate_id"), name="one_gate_per_name"),
        ),
        migrations.AddConstraint(
            model_name="eval",
            constraint=models.UniqueConstraint(fields=("pipeline", "name"), name="one_eval_per_name"),
        ),
        migrations.AddIndex(
            model_name="rejection",
            index=models.Index(fields=["project", "-created_at", "-id"], name="rejections_of_project"),
        ),
        migrations.AddIndex(
            model_name="rejection",
            index=models.Index(fields=["pipeline", "status"], name="rejections_of_pipeline"),
        ),
        migrations.AddIndex(
            model_name="rejection",
            index=models.Index(
                condition=models.Q(("needs_person", True)),
                fields=["-created_at", "-id", "pipeline", "needs_person"],
                name="rejections_inbox",
            ),
        ),
        migrations.AddIndex(
            model_name="rejection",
            index=models.Index(
                condition=models.Q(("needs_detection", True)), fields=["id"], name="rejections_to_detect"
            ),
        ),
        migrations.AddConstraint(
            model_name="rejection",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("status__in", ["pending", "routing", "correcting", "escalated", "resolved", "dismissed"])
                ),
                name="known_rejection_status",
            ),
        ),
        migrations.AddConstraint(
            model_name="rejection",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("status", "correcting"), _negated=True),
                    ("correction_run__isnull", False),
                    _connector="OR",
                ),
                name="correcting_has_a_run",
            ),
        ),
        migrations.AddConstraint(
            model_name="pipelinerun",
            constraint=models.UniqueConstraint(fields=("project", "run_id"), name="one_run_per_id"),
        ),
        migrations.AddConstraint(
            model_name="pipelinerun",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status__in", ("pending", "running"))),
                fields=("corrects",),
                name="one_live_correction",
            ),
        ),
        migrations.AddIndex(
            model_name="report",
            index=models.Index(fields=["state", "id"], name="reports_by_state"),
        ),
        migrations.AddIndex(
            model_name="report",
            index=models.Index(fields=["project", "created_at"], name="reports_by_project"),
        ),
        migrations.AddIndex(
            model_name="report",
            index=models.Index(fields=["group", "-created_at"], name="reports_by_group"),
        ),
        migrations.AddConstraint(
            model_name="report",
            constraint=models.UniqueConstraint(
                condition=models.Q(("import_key", ""), _negated=True),
                fields=("project", "import_key"),
                name="one_report_per_import_row",
            ),
        ),
        migrations.AddConstraint(
            model_name="report",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("state", "grouped"), _negated=True), ("group__isnull", False), _connector="OR"
                ),
                name="grouped_report_has_group",
            ),
        ),
        migrations.AddConstraint(
            model_name="rule",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="one_rule_per_name"),
        ),
    ]
