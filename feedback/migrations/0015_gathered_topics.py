import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0010_ask_after_edits"),
        ("feedback", "0014_demand_of_gaps"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Renaming",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(blank=True, max_length=80)),
                ("earlier_name", models.CharField(blank=True, max_length=80)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["at", "id"],
            },
        ),
        migrations.RemoveIndex(
            model_name="gapgroup",
            name="groups_by_topic",
        ),
        migrations.AddField(
            model_name="gapgroup",
            name="topic_before_move",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="feedback.topic",
            ),
        ),
        migrations.AddField(
            model_name="topic",
            name="is_kept",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="topic",
            name="is_name_due",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="topic",
            name="joined_into",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="feedback.topic",
            ),
        ),
        migrations.AddField(
            model_name="topic",
            name="model",
            field=models.CharField(blank=True, max_length=500),
        ),
        migrations.AddField(
            model_name="topic",
            name="size",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="topic",
            name="vector",
            field=models.BinaryField(default=b""),
        ),
        migrations.AddIndex(
            model_name="gapgroup",
            index=models.Index(fields=["topic", "id"], name="groups_by_topic"),
        ),
        migrations.AddIndex(
            model_name="gapgroup",
            index=models.Index(fields=["topic", "-subject_fit", "id"], name="groups_naming_topic"),
        ),
        migrations.AddIndex(
            model_name="topic",
            index=models.Index(fields=["project", "model", "is_name_due"], name="topics_by_model"),
        ),
        migrations.AddField(
            model_name="renaming",
            name="actor",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="renaming",
            name="topic",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="history", to="feedback.topic"
            ),
        ),
    ]
