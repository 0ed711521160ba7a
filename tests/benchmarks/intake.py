"""REST and MCP intake beside a bare Django view, and the worker beside intake.

Each ratio is the median over rounds in which all take turns. Above 1, Kebivo is ahead. On a busy machine, trust the
ratios of CPU time: the baseline's for a request over Kebivo's.
"""

from statistics import median

from tests.benchmarks._filling import TEAMS, databases, in_site
from tests.benchmarks._load import MCP_2025, MCP_2026, REST, served, turn
from tests.support.servers import free_port
from tests.support.site import Site

APPLICATION = "kebivo.site.asgi:application"
ROUNDS, TURN_SECONDS = 5, 1.5
BASELINES = {"the baseline": REST, "the baseline, writing in turn": REST._replace(path="/in-turn")}
"""The faster of the two counts."""
WAYS_IN = {"REST": REST, "MCP 2025-06-18": MCP_2025, "MCP 2026-07-28": MCP_2026}
PREPARE = """
from django.db import connection
with connection.cursor() as cursor:
    cursor.execute("CREATE TABLE baseline (question text)")
    if connection.vendor == "postgresql":
        cursor.execute("SELECT current_setting('fsync'), current_setting('synchronous_commit')")
        print("unsynced" if "off" in cursor.fetchone() else "")
"""
GROUPING = """
import time
from feedback.gaps.grouping.reports import group_pending, pending_reports
stored, start = pending_reports().count(), time.perf_counter()
while pending_reports().exists() and time.perf_counter() - start < 5:
    group_pending()
print(stored, (stored - pending_reports().count()) / (time.perf_counter() - start))
"""


def configure(site, **more):
    """Returns a token. The rate limit is on, and out of reach."""
    site.env |= {"KEBIVO_EMBEDDING_MODEL": "off", "KEBIVO_RATE_LIMIT": "10000000"}
    rule = {"name": "people", "tags": "leave", "team": "hr", "to": "hook"}
    hook = {"name": "hook", "type": "webhook", "url": f"http://127.0.0.1:{free_port()}"}
    site.apply(teams=TEAMS, destinations=[hook], projects=[{"name": "p", "grouping": "exact", "rules": [rule]}], **more)
    return site.token("p", "feedback:gap")


def set_up(site, *options, **more):
    token = configure(site, **more)
    site.serve(*options)
    return token


def take_turns(site, token):
    """Each contender's turns. The first is short, and only warms its server up."""
    with served(site, "tests.benchmarks._baseline:application") as bare, served(site, APPLICATION) as kebivo:
        turns = {name: [] for name in BASELINES | WAYS_IN}
        for seconds in [0.3] + [TURN_SECONDS] * ROUNDS:
            for name, call in (BASELINES | WAYS_IN).items():
                turns[name].append(turn(bare if name in BASELINES else kebivo, token, call, seconds=seconds))
    return turns


def rate_of(turns):
    return median(each.rate for each in turns)


def figures(turns):
    return f"{rate_of(turns):,.0f} a second, {median(each.server_cpu for each in turns) * 1000:.2f} ms of CPU each"


def compared(turns):
    baseline = max(BASELINES, key=lambda name: rate_of(turns[name]))
    yield f"{baseline}: {figures(turns[baseline])}"
    for name in WAYS_IN:
        pairs = list(zip(turns[name], turns[baseline], strict=True))
        by_rate = median(own.rate / bare.rate for own, bare in pairs)
        by_cpu = median(bare.server_cpu / own.server_cpu for own, bare in pairs)
        yield f"{name}: {figures(turns[name])} ({by_rate:.2f} times by rate, {by_cpu:.2f} by CPU)"
    yield f"the clients: at most {max(each.client_share for own in turns.values() for each in own):.0%} of a core"


def run(scratch):
    for name, on_postgres in databases():
        with Site(scratch / name, on_postgres=on_postgres) as site:
            token = configure(site)
            if in_site(site, PREPARE) == "unsynced":
                yield f"{name} doesn't wait for the disk: fsync or synchronous_commit is off."
            turns = take_turns(site, token)
            stored, worker = map(float, in_site(site, GROUPING).split())
            accepted = sum(each.accepted for way in WAYS_IN for each in turns[way])
            assert stored == accepted == site.log.count('"kebivo.requests"'), "Each report is stored and logged once."
        timed = {contender: own[1:] for contender, own in turns.items()}
        yield from (f"{name}, {line}" for line in compared(timed))
        yield f"{name}, the worker: {worker:,.0f} a second ({worker / rate_of(timed['REST']):.2f} times REST)"
