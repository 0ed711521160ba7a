"""What a release stored must open, whole, in every later one."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.releases.make import KEY
from tests.support.site import Site

SAMPLES = sorted(Path(__file__).parent.glob("*.backup"))
OPEN_EVERYTHING = """
from django.contrib import admin
from django.test import Client
from kebivo.core.links import console_path
assert Destination.objects.get(name="hook").url == "https://example.com/hook"
(client := Client(headers={"Host": "localhost"})).force_login(User.objects.create_superuser("new@example.com"))
assert client.get("/admin/").status_code == client.get("/admin/progress/").status_code == 200
for model, page in list(admin.site._registry.items()):
    for item in model.objects.proposals() if model is Proposal else model.objects.all():
        assert client.get(console_path(item), follow=True).status_code == 200, item
print(Report.objects.count(), Finding.objects.count(), Rejection.objects.count(), Passage.objects.count())
"""


def rows(database, table, columns):
    return set(database.execute(f"SELECT {columns} FROM {table}"))


def unpacked(sample, file):
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(gzip.decompress(sample.with_suffix(".sqlite3.gz").read_bytes()))
    return closing(sqlite3.connect(file))


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.stem)
def test_a_database_migrates_with_every_value(sample, tmp_path):
    with (
        Site(tmp_path, on_postgres=False) as site,
        unpacked(sample, tmp_path / "before") as before,
        unpacked(sample, site.data / "kebivo.sqlite3") as after,
    ):
        site.env["KEBIVO_SECRET_KEY"] = KEY

        assert any("café" in each["question"] for each in site.reports("demo"))

        for (table,) in before.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        ):
            columns = ", ".join(f"[{row[1]}]" for row in before.execute(f"PRAGMA table_info({table})"))
            assert rows(before, table, columns) <= rows(after, table, columns), table


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.stem)
def test_a_backup_restores_and_every_page_opens(sample, site, tmp_path):
    site.run("restore", sample)

    with unpacked(sample, tmp_path / "before") as before:
        tables = ("feedback_report", "audit_finding", "feedback_rejection", "knowledge_passage")
        expected = [str(len(rows(before, table, "id"))) for table in tables]
    assert site.python(OPEN_EVERYTHING).split() == expected
