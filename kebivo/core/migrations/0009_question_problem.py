from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0008_judge"),
    ]

    operations = [
        migrations.AddField(
            model_name="installation",
            name="question_problem",
            field=models.TextField(blank=True, db_default=""),
        ),
    ]
