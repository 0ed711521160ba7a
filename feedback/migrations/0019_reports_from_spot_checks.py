import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0011_spot_checks"),
        ("feedback", "0018_denials"),
    ]

    operations = [
        migrations.AddField(
            model_name="report",
            name="for_team",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="core.team",
            ),
        ),
        migrations.AlterField(
            model_name="report",
            name="origin",
            field=models.CharField(
                choices=[
                    ("reported", "The agent reported it"),
                    ("declined", "The agent said that it didn't know"),
                    ("handed_off", "The agent passed it to a person"),
                    ("disputed", "The user disputed the answer"),
                    ("rated_down", "The user rated the answer down"),
                    ("spot_check", "An owner made it a gap in a spot check"),
                ],
                default="reported",
                max_length=10,
            ),
        ),
    ]
