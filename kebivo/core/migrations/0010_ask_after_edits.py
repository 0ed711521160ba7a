from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("core", "0009_question_problem")]

    # Off for the projects that exist, and on for new ones.
    operations = [
        migrations.AddField(model_name="project", name="ask_after_edits", field=models.BooleanField(default=False)),
        migrations.AlterField(
            model_name="project",
            name="ask_after_edits",
            field=models.BooleanField(
                default=True,
                help_text="The questions of the open gaps nearest to that note are sent to the project's agent again.",
                verbose_name="ask the agent after a note changes",
            ),
        ),
    ]
