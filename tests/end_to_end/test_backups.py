import random
import re
import zipfile

import pytest

from tests.support.postgres import needs_postgres
from tests.support.servers import wait_for
from tests.support.site import Site
from tests.support.traffic import Traffic

CONTENTS = """
import hashlib, json
from django.apps import apps
from kebivo.site.backups.tables import tables
for name, model in tables(apps).items():
    rows = sorted(json.dumps(row, sort_keys=True, default=repr) for row in model._base_manager.values())
    print(name, len(rows), hashlib.sha256(repr(rows).encode()).hexdigest())
"""


def contents(site):
    return site.python(f"exec({CONTENTS!r}, {{}})").splitlines()


def test_a_backup_under_load_is_whole_and_brings_its_key(site, web_server, tmp_path):
    hook, file = web_server(), tmp_path / "kebivo.backup"
    site.apply(
        destinations=[{"name": "h", "type": "webhook", "url": hook.url}],
        projects=[{"name": "p", "fallback": {"to": "h"}}],
    )
    with Traffic([site.serve(KEBIVO_RATE_LIMIT="0").url], token := site.token("p", "feedback:gap")) as traffic:
        wait_for(lambda: hook.requests)
        before = set(traffic.accepted)
        with traffic.hurrying():
            site.run("backup", file)
    assert (traffic.refusals, file.stat().st_mode & 0o77) == ([], 0)
    assert "Stop it first" in site.run("restore", file, "--force", status=1).stderr
    site.stop()

    with Site(tmp_path / "elsewhere") as new:
        new.run("restore", file)

        assert before <= {each["id"] for each in new.reports("p")}
        counted = (
            "sum(g.occurrence_count for g in GapGroup.objects.all()) == Report.objects.exclude(group=None).count()"
        )
        assert new.python(f"print({counted}, Destination.objects.get().url)") == f"True {hook.url}"
        with Traffic([new.serve().url], token, questions=1000) as later:
            later.flows(60)
        new.wait_for_grouping()


def test_restore_refuses_damage_another_key_and_unasked_overwriting(site, tmp_path):
    site.apply(teams=[{"name": "backed up"}])
    site.run("backup", good := tmp_path / "good")
    site.apply(teams=[{"name": "newer"}])
    data, member = bytearray(good.read_bytes()), zipfile.ZipFile(good).getinfo("auth_permission")
    data[member.header_offset + 100 + random.Random(1).randrange(member.compress_size - 100)] ^= 1
    before = contents(site)

    for damaged in (b"", b"text", good.read_bytes()[:-300], bytes(data)):
        refusal = site.run("restore", site.write("bad", damaged), "--force", status=1).stderr
        assert re.fullmatch(r".* is damaged, or is no backup of Kebivo. Nothing was changed.\n", refusal)
    assert "--force" in site.run("restore", good, status=1).stderr
    other_key = {**site.env, "KEBIVO_SECRET_KEY": "another"}
    assert "not the backup's key" in site.run("restore", good, "--force", env=other_key, status=1).stderr
    assert "is no backup" in site.run("backup", site.data / "secret_key", status=1).stderr
    assert contents(site) == before

    site.run("restore", good, "--force")
    assert site.python("print(*Team.objects.all())") == "backed up"


def test_a_backup_from_a_wrong_data_folder_keeps_the_real_one(tmp_path):
    with Site(tmp_path / "real", on_postgres=False) as real, Site(tmp_path / "wrong", on_postgres=False) as wrong:
        real.apply(teams=[{"name": "hr"}]), wrong.apply(teams=[])
        real.run("backup", file := tmp_path / "copy")
        assert real.run("backup", file).stderr == ""
        good = file.read_bytes()

        warning = wrong.run("backup", file).stderr

        assert f"(data folder: {wrong.data}). It is kept as {file}.other-1." in warning
        assert {each.name: each.read_bytes() for each in tmp_path.glob("copy.*")} == {"copy.other-1": good}


def test_a_damaged_sqlite_file_can_be_replaced(tmp_path):
    with Site(tmp_path, on_postgres=False) as site:
        assert "nothing to back up" in site.run("backup", "copy", status=1).stderr
        site.apply(teams=[{"name": "hr"}]), site.run("backup", "copy")
        site.write("data/kebivo.sqlite3", b"ruined" * 1000)

        site.run("restore", "copy", status=1), site.run("restore", "copy", "--force")

        assert site.python("print(*Team.objects.all())") == "hr"


@needs_postgres
@pytest.mark.parametrize("to_postgres", [True, False])
def test_everything_moves_between_sqlite_and_postgresql(tmp_path, model, to_postgres):
    with Site(tmp_path / "a", on_postgres=not to_postgres) as old, Site(tmp_path / "b", on_postgres=to_postgres) as new:
        old.serve("--demo", "--no-worker", KEBIVO_EMBEDDING_MODEL=model.name).stop()

        old.run("backup", tmp_path / "move"), new.run("restore", tmp_path / "move")

        assert contents(new) == contents(old)
        new.run("import_reports", "demo", new.write("q.csv", "question\nA new one?\n"))
        new.run("audit_kb", status=1)
