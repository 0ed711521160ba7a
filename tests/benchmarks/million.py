"""Home, the inbox and intake at 1,000,000 reports in 100,000 groups, beside a small and an empty database."""

import subprocess
import time
from statistics import median

import requests

from tests.benchmarks._filling import databases, fill
from tests.benchmarks._load import load
from tests.benchmarks.intake import set_up
from tests.benchmarks.notes import generate
from tests.support.site import KEBIVO, Site

PAGES = {"home": "/admin/", "the inbox": "/admin/feedback/gapgroup/"}
SESSIONS = """
from django.test import Client
for user in (User.objects.first(), User.objects.create_superuser("admin@example.com")):
    (client := Client()).force_login(user)
    print(client.cookies["kebivo_session"].value)
"""


def page_time(site, session, path):
    start = time.perf_counter()
    assert requests.get(site.url + path, cookies={"kebivo_session": session}, allow_redirects=False).status_code == 200
    return time.perf_counter() - start


def pages(small, large):
    sessions = zip(("owner", "administrator"), *(site.python(SESSIONS).split() for site in (small, large)), strict=True)
    for role, *own in sessions:
        for label, path in PAGES.items():
            rounds = [[page_time(*pair, path) for pair in zip((small, large), own, strict=True)] for _ in range(21)]
            few, many = map(median, zip(*rounds, strict=True))
            yield f"{label}, {role}: {few * 1000:.0f} ms small, {many * 1000:.0f} ms ({many / few:.2f} times)"


def beside(site, token, *command):
    process = subprocess.Popen([KEBIVO, *command], env=site.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    rate, errors = load(site.url, token, goes_on=lambda: process.poll() is None)
    assert process.returncode == 0
    return f"intake during {command[0]}: {rate:,.0f} a second, {errors} errors"


def run(scratch):
    generate(scratch / "notes", 11_500)
    (scratch / "past.csv").write_text("question\n" + "".join(f"Past question {n}?\n" for n in range(20_000)))
    notes = [{"name": "kb", "path": str(scratch / "notes")}]
    for name, on_postgres in databases():
        sites = [Site(scratch / f"{name}-{size}", on_postgres=on_postgres) for size in range(3)]
        with sites[0] as empty, sites[1] as small, sites[2] as large:
            first, _, last = (set_up(site, "--no-worker", knowledge_bases=notes) for site in sites)
            fill(small, 1_000), fill(large, 100_000)
            yield from (f"{name}, {line}" for line in pages(small, large))
            rounds = [(load(empty.url, first)[0], load(large.url, last)[0]) for _ in range(5)]
            bare, full = map(median, zip(*rounds, strict=True))
            yield f"{name}, intake: {bare:,.0f} a second when empty, {full:,.0f} ({full / bare:.2f} times)"
            yield f"{name}, {beside(large, last, 'audit_kb', '--only', 'notes,writes')}"
            yield f"{name}, {beside(large, last, 'import_reports', 'p', scratch / 'past.csv')}"
