"""Installs into clean environments outside the checkout. It needs a package index, so it has its own make target."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from tests.support import site as sites
from tests.support.browser import sign_in
from tests.support.cast import PASSWORD
from tests.support.servers import wait_for
from tests.support.site import ROOT, Site

UV = shutil.which("uv") or Path(sys.executable).with_name("uv")


def run(*command, cwd):
    subprocess.run(command, cwd=cwd, check=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_clean_install_serves_the_demo_and_audits_a_folder(source, tmp_path, monkeypatch, page):
    clone = shutil.copytree(ROOT, tmp_path / "clone", ignore=shutil.ignore_patterns(".venv", ".git", ".*_cache"))
    if source == "wheel":
        run(UV, "build", "--quiet", "--wheel", "--python", sys.executable, "--out-dir", tmp_path, cwd=clone)
        [wanted] = tmp_path.glob("*.whl")
    else:
        for step in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "All"]):
            run("git", "-c", "user.name=A test", "-c", "user.email=test@example.com", *step, cwd=clone)
        wanted = f"git+{clone.as_uri()}"
    run(UV, "venv", "--quiet", "--python", sys.executable, "env", cwd=tmp_path)
    run(UV, "pip", "install", "--quiet", "--python", "env/bin/python", wanted, cwd=tmp_path)
    shutil.rmtree(clone)
    monkeypatch.setattr(sites, "KEBIVO", str(tmp_path / "env/bin/kebivo"))

    with Site(tmp_path / "site", on_postgres=False) as site:
        del site.env["KEBIVO_EMBEDDING_MODEL"]
        site.env.pop("PYTHONPATH", None)
        site.write("notes/a.md", "[[gone]]")
        assert "'gone' doesn't exist" in site.run("audit_kb", "./notes", status=1).stdout
        site.write("notes/leave.md", "# Leave\n\nYou can carry over 5 days of leave.")
        asked = site.write("asked.csv", "question\nHow many days of leave can I carry over?")
        assert '"verdict": "covered"' in site.run("coverage", "./notes", asked, "--format", "json").stdout

        site.serve("--demo")
        site.python(f"User.objects.create_superuser('admin@example.com', {PASSWORD!r})")
        conflict = "message LIKE '%within 30 days%'"
        wait_for(lambda: site.count("audit_finding", conflict), "the models, which find the conflict", timeout=600)
        found = site.python("print(Finding.objects.get(message__contains='within 30 days').pk)")
        page.goto(f"{site.url}/admin/audit/finding/{found}/change/")
        sign_in(page, "admin@example.com")
        assert "within 30 days" in page.inner_text("body")
        assert requests.get(f"{site.url}/api/v1/docs").ok
        assert not re.search('"level": "ERROR"', site.log)
    assert page.errors == []
