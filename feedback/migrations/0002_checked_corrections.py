from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("feedback", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="gate",
            name="node",
            field=models.CharField(
                blank=True,
                help_text="Only if that isn't the gate's own name.",
                max_length=255,
                verbose_name="node at which it waits",
            ),
        ),
        migrations.AddField(
            model_name="pipelinerun",
            name="awaits_review",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="pipelinerun",
            name="doubt",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="pipelinerun",
            name="has_run",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="pipelinerun",
            name="held_output",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="pipelinerun",
            name="is_by_hand",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="pipelinerun",
            name="pause_id",
            field=models.CharField(blank=True, max_length=255),
        ),
        migrations.AddField(
            model_name="pipelinerun",
            name="verdicts",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="rejection",
            name="detect_after",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="rejection",
            name="failed_detections",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="rejection",
            name="is_declined",
            field=models.BooleanField(default=False),
        ),
    ]
