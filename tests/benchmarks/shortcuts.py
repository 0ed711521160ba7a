"""Each shortcut past Django or DRF beside the plain way, on the whole work that it is there for.

A shortcut is worth its code where the plain way takes about 1.2 times as long, or more.
"""

import json
import random
from statistics import median

import requests

from tests.benchmarks import notes
from tests.benchmarks._filling import databases
from tests.benchmarks._load import load, served, turn
from tests.benchmarks.intake import configure
from tests.support.site import ROOT, Site

INTAKE_SHORTCUTS = [
    "batches",
    "the token's prepared query",
    "the kept serializer",
    "the API's short way",
]
INTAKE_ROUNDS, TURN_SECONDS = 9, 1


def intake_turn(url, token, off):
    """Seconds for each report, on the clock and on the server's CPU."""
    requests.get(f"{url}/without/{off}").raise_for_status()
    measured = turn(url, token, seconds=TURN_SECONDS)
    return 1 / measured.rate, measured.server_cpu


def intake_rounds(site, token):
    turns, chance = ["", *INTAKE_SHORTCUTS], random.Random(1)
    with served(site, "tests.benchmarks._switched:application") as url:
        load(url, token, seconds=TURN_SECONDS)  # so that every module is imported before the first switch
        return [
            {off: intake_turn(url, token, off) for off in chance.sample(turns, len(turns))}
            for _ in range(INTAKE_ROUNDS)
        ]


def worker_rounds(site, workload, shortcut, rounds):
    code = f"from tests.benchmarks._workloads import measure; measure({workload!r}, {shortcut!r}, {rounds})"
    return json.loads(site.run("shell", "-v", "0", "-c", code, env={**site.env, "PYTHONPATH": str(ROOT)}).stdout)


def ratios(rounds, shortcut):
    clock, cpu = (median(turns[shortcut][kind] / turns[""][kind] for turns in rounds) for kind in (0, 1))
    return f"without {shortcut}: {clock:.2f} times the time, {cpu:.2f} times the CPU"


def run(scratch):
    notes.generate(scratch / "notes", 11_500)
    for name, on_postgres in databases():
        with Site(scratch / name, on_postgres=on_postgres) as site:
            token = configure(site, knowledge_bases=[{"name": "kb", "path": str(scratch / "notes")}])
            yield f"{name}, grouping {ratios(worker_rounds(site, 'grouping', 'update_rows', 7), 'update_rows')}"
            rounds = intake_rounds(site, token)
            for shortcut in INTAKE_SHORTCUTS:
                yield f"{name}, intake {ratios(rounds, shortcut)}"
            yield f"{name}, indexing {ratios(worker_rounds(site, 'indexing', 'upsert_rows', 5), 'upsert_rows')}"
