from typing import Any

from django.db import migrations, models


def copy_vectors(apps: Any, schema_editor: Any) -> None:
    """Until now, one vector served to compare a wording both with others and with notes."""
    wordings = apps.get_model("feedback", "Fingerprint").objects.using(schema_editor.connection.alias)
    wordings.exclude(model__in=("", "-")).update(search_model=models.F("model"), search_vector=models.F("vector"))


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0009_question_problem"),
        ("feedback", "0011_reroutings"),
    ]

    operations = [
        migrations.AddField(
            model_name="fingerprint",
            name="search_model",
            field=models.CharField(blank=True, db_default="", max_length=500),
        ),
        migrations.AddField(
            model_name="fingerprint",
            name="search_vector",
            field=models.BinaryField(db_default=b"", default=b""),
        ),
        migrations.AddIndex(
            model_name="fingerprint",
            index=models.Index(fields=["project", "search_model"], name="wordings_by_search_model"),
        ),
        migrations.RunPython(copy_vectors, migrations.RunPython.noop),
    ]
