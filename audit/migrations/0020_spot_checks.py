import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("audit", "0019_answer_rate"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="SpotSample",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("week", models.DateField()),
                ("drawn_for", models.BigIntegerField()),
                ("questions", models.PositiveIntegerField(default=0)),
                ("cutoff", models.BigIntegerField(null=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("week", "drawn_for"), name="one_sample_per_team_and_week")
                ],
            },
        ),
        migrations.CreateModel(
            name="SpotCheck",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("lot", models.BigIntegerField()),
                ("is_drawn", models.BooleanField(default=False)),
                ("turns", models.JSONField(null=True)),
                ("user_reference", models.CharField(blank=True, max_length=256)),
                ("miss_keys", models.JSONField(default=list)),
                ("passages", models.JSONField(null=True)),
                ("search_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "mark",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("right", "Right"),
                            ("wrong", "Wrong"),
                            ("no_answer", "No answer"),
                            ("unsure", "I can't tell"),
                        ],
                        max_length=10,
                    ),
                ),
                ("marked_at", models.DateTimeField(null=True)),
                (
                    "marked_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "question",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="audit.countedquestion"
                    ),
                ),
                (
                    "sample",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="checks",
                        to="audit.spotsample",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            ("sample__isnull", False), models.Q(("is_drawn", False), ("mark", "")), _connector="OR"
                        ),
                        name="spot_check_is_drawn_first",
                    )
                ],
            },
        ),
    ]
