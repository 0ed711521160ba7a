import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("audit", "0015_judged_pairs"),
        ("core", "0010_ask_after_edits"),
        ("feedback", "0009_coverage"),
        ("knowledge", "0006_earlier_texts"),
    ]

    operations = [
        migrations.CreateModel(
            name="AskedToday",
            fields=[
                (
                    "agent",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="core.agent",
                    ),
                ),
                ("day", models.DateField()),
                ("number", models.PositiveIntegerField(default=0)),
            ],
        ),
        migrations.AddField(
            model_name="behaviourtest",
            name="wordings",
            field=models.JSONField(db_default={}, default=dict),
        ),
        migrations.CreateModel(
            name="NoteEdit",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("path", models.TextField()),
                ("noticed_at", models.DateTimeField()),
                ("earlier_text_id", models.BigIntegerField(null=True)),
                ("changed_at", models.DateTimeField(null=True)),
                ("is_partial", models.BooleanField(default=False)),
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
            name="Recheck",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "stage",
                    models.CharField(
                        choices=[("left", "Left"), ("reading", "Reading"), ("asking", "Asking"), ("done", "Done")],
                        db_index=True,
                        max_length=10,
                    ),
                ),
                ("is_requested", models.BooleanField(default=False)),
                ("coverage", models.CharField(blank=True, max_length=20)),
                ("lines", models.JSONField(default=list)),
                ("outcome", models.CharField(blank=True, max_length=20)),
                ("before", models.TextField(blank=True)),
                ("reply", models.TextField(blank=True)),
                ("cause", models.TextField(blank=True)),
                ("phrase", models.TextField(blank=True)),
                ("checked_at", models.DateTimeField(null=True)),
                ("occurrence_count", models.PositiveIntegerField(default=0)),
                (
                    "agent",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="core.agent"
                    ),
                ),
                (
                    "edit",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rechecks",
                        to="audit.noteedit",
                    ),
                ),
                (
                    "group",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="feedback.gapgroup"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TriedWording",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("check_key", models.CharField(max_length=32)),
                ("wording_key", models.CharField(max_length=32)),
                ("turn", models.PositiveIntegerField(default=0)),
                ("state", models.CharField(blank=True, max_length=10)),
                (
                    "group",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="feedback.gapgroup",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="noteedit",
            index=models.Index(
                condition=models.Q(("earlier_text_id__isnull", False)), fields=["id"], name="edits_waiting"
            ),
        ),
        migrations.AddConstraint(
            model_name="noteedit",
            constraint=models.UniqueConstraint(fields=("knowledge_base", "path"), name="one_edit_per_note"),
        ),
        migrations.AddConstraint(
            model_name="recheck",
            constraint=models.UniqueConstraint(fields=("edit", "group"), name="one_recheck_per_edit"),
        ),
        migrations.AddConstraint(
            model_name="triedwording",
            constraint=models.UniqueConstraint(fields=("group", "check_key", "wording_key"), name="one_tried_wording"),
        ),
    ]
