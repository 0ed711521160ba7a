from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="BehaviourTest",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("path", models.TextField()),
                ("name", models.TextField()),
                ("agent", models.TextField()),
                ("question", models.TextField()),
                ("rule", models.TextField()),
                ("outcome", models.CharField(max_length=10)),
                ("is_present", models.BooleanField(default=True)),
            ],
        ),
        migrations.CreateModel(
            name="CheckState",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("check_name", models.CharField(max_length=20)),
                ("state", models.JSONField()),
            ],
        ),
    ]
