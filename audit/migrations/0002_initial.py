import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("audit", "0001_initial"),
        ("core", "0001_initial"),
        ("knowledge", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Clock",
            fields=[
                (
                    "knowledge_base",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="clock",
                        serialize=False,
                        to="knowledge.knowledgebase",
                    ),
                ),
                ("audit_day", models.DateField(null=True)),
                ("digest_day", models.DateField(null=True)),
                ("posted_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.AddField(
            model_name="behaviourtest",
            name="knowledge_base",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="knowledge.knowledgebase",
            ),
        ),
        migrations.AddField(
            model_name="behaviourtest",
            name="team",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="core.team"
            ),
        ),
        migrations.AddField(
            model_name="checkstate",
            name="knowledge_base",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="knowledge.knowledgebase",
            ),
        ),
        migrations.CreateModel(
            name="Exemption",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "code",
                    models.CharField(
                        choices=[
                            ("personal_data", "Personal data"),
                            ("server_path", "Server path"),
                            ("model_name", "Model name"),
                            ("custom_rule", "Your own rule"),
                            ("uncited_number", "Figure without a source"),
                            ("metric_conflict", "Agents disagree"),
                            ("broken_citation", "Broken citation"),
                            ("read_failure", "Failed read"),
                            ("uncited_claim", "Metric without a source"),
                        ],
                        max_length=40,
                        verbose_name="rule",
                    ),
                ),
                (
                    "value",
                    models.CharField(
                        blank=True,
                        help_text="Such as a phone number or @example.com. Leave it empty to turn the rule off.",
                        max_length=200,
                        verbose_name="allowed value",
                    ),
                ),
                ("agent", models.CharField(blank=True, max_length=128, verbose_name="only for the agent")),
                (
                    "team",
                    models.ForeignKey(
                        blank=True,
                        help_text="It applies to this team's agents. An administrator may leave it empty, for all agents.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="core.team",
                    ),
                ),
            ],
            options={
                "verbose_name": "exception",
            },
        ),
        migrations.CreateModel(
            name="Finding",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=64)),
                ("check_name", models.CharField(max_length=20, verbose_name="check")),
                ("code", models.CharField(max_length=40, verbose_name="kind")),
                ("message", models.TextField()),
                ("places", models.JSONField(default=list)),
                ("paths", models.TextField(blank=True)),
                ("details", models.JSONField(default=dict)),
                ("weight", models.PositiveIntegerField(default=0, verbose_name="importance")),
                (
                    "status",
                    models.CharField(
                        choices=[("open", "Open"), ("fixed", "Fixed"), ("acknowledged", "Acknowledged")],
                        default="open",
                        max_length=20,
                    ),
                ),
                ("is_noise", models.BooleanField(default=False)),
                ("snoozed_until", models.DateTimeField(null=True)),
                ("is_told", models.BooleanField(default=False)),
                ("first_seen_at", models.DateTimeField(verbose_name="first found")),
                ("closed_at", models.DateTimeField(null=True)),
                (
                    "knowledge_base",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="findings",
                        to="knowledge.knowledgebase",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="core.team"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FindingChange",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("what", models.CharField(max_length=100)),
                ("text", models.TextField(blank=True)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "actor",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "finding",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="history", to="audit.finding"
                    ),
                ),
            ],
            options={
                "ordering": ["at", "id"],
            },
        ),
        migrations.CreateModel(
            name="MessageRule",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                (
                    "text",
                    models.TextField(
                        help_text="A word or phrase on each line. Letter case doesn't matter.",
                        max_length=1000,
                        verbose_name="words",
                    ),
                ),
                ("is_pattern", models.BooleanField(default=False, verbose_name="these are regular expressions")),
                (
                    "is_active",
                    models.BooleanField(
                        default=False,
                        help_text="Save it first, and try it on the last seven days.",
                        verbose_name="turned on",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        blank=True,
                        help_text="It applies to this team's agents. An administrator may leave it empty, for all agents.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="core.team",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Position",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("check_name", models.CharField(max_length=20)),
                ("source", models.TextField()),
                ("stamp", models.CharField(max_length=80)),
                ("keys", models.BinaryField()),
                (
                    "knowledge_base",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="knowledge.knowledgebase",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PostedEvent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("event_id", models.CharField(max_length=256)),
                ("agent", models.CharField(max_length=128)),
                ("time", models.DateTimeField()),
                ("body", models.JSONField(null=True)),
                ("received_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "knowledge_base",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="posted_events",
                        to="knowledge.knowledgebase",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "posted activity",
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("started_at", models.DateTimeField()),
                ("finished_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("results", models.JSONField(default=dict)),
                ("digest", models.JSONField(default=list)),
                ("problem", models.TextField(blank=True)),
                ("remarks", models.JSONField(default=list)),
                ("is_posted", models.BooleanField(default=False)),
                (
                    "knowledge_base",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="knowledge.knowledgebase"
                    ),
                ),
            ],
            options={
                "verbose_name": "audit",
                "get_latest_by": "pk",
            },
        ),
        migrations.AddField(
            model_name="finding",
            name="run",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="audit.run"),
        ),
        migrations.CreateModel(
            name="TestResult",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("outcome", models.CharField(max_length=10)),
                ("error", models.TextField(blank=True)),
                ("replies", models.JSONField()),
                ("answered", models.PositiveSmallIntegerField()),
                ("failed", models.PositiveSmallIntegerField()),
                (
                    "run",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="audit.run"),
                ),
                (
                    "test",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="results", to="audit.behaviourtest"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="behaviourtest",
            constraint=models.UniqueConstraint(fields=("knowledge_base", "path"), name="one_test_per_file"),
        ),
        migrations.AddConstraint(
            model_name="checkstate",
            constraint=models.UniqueConstraint(fields=("knowledge_base", "check_name"), name="one_state_per_check"),
        ),
        migrations.AddConstraint(
            model_name="position",
            constraint=models.UniqueConstraint(
                fields=("knowledge_base", "check_name", "source"), name="one_position_per_log"
            ),
        ),
        migrations.AddIndex(
            model_name="postedevent",
            index=models.Index(
                condition=models.Q(("body__isnull", False)), fields=["received_at"], name="events_with_text"
            ),
        ),
        migrations.AddConstraint(
            model_name="postedevent",
            constraint=models.UniqueConstraint(fields=("knowledge_base", "event_id"), name="one_event_per_id"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["status", "-weight", "-id"], name="findings_inbox"),
        ),
        migrations.AddConstraint(
            model_name="finding",
            constraint=models.UniqueConstraint(fields=("knowledge_base", "key"), name="one_finding_per_identity"),
        ),
    ]
