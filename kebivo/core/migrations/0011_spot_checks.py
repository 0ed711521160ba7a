from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("core", "0010_ask_after_edits")]

    # Off for the projects that exist, and on for new ones.
    operations = [
        migrations.AddField(model_name="project", name="spot_checks", field=models.BooleanField(default=False)),
        migrations.AlterField(
            model_name="project",
            name="spot_checks",
            field=models.BooleanField(
                default=True,
                help_text="Each week, a few conversations are picked at random, copied, and shown to the team that "
                "they were for, to mark right or wrong. Turning this off removes the copies, and keeps the marks.",
            ),
        ),
    ]
