"""REST and MCP intake beside a bare Django view, and the worker beside intake."""

from statistics import median

from tests.benchmarks._filling import TEAMS, databases, in_site
from tests.benchmarks._load import load, served
from tests.support.servers import free_port
from tests.support.site import Site

ROUNDS = 5
GROUPING = """
import time
from feedback.gaps.grouping.reports import group_pending, pending_reports
waiting, start = pending_reports().count(), time.perf_counter()
while pending_reports().exists():
    group_pending()
print(waiting / (time.perf_counter() - start))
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


def baseline(site):
    site.python(
        "from django.db import connection; connection.cursor().execute('CREATE TABLE baseline (question text)')"
    )
    return served(site, "tests.benchmarks._baseline:application")


def run(scratch):
    for name, on_postgres in databases():
        with Site(scratch / name, on_postgres=on_postgres) as site:
            token = set_up(site, "--no-worker")
            with baseline(site) as bare:
                rounds = [
                    (load(bare, token), load(site.url, token), load(site.url, token, over_mcp=True))
                    for _ in range(ROUNDS)
                ]
            assert not any(errors for each in rounds for _, errors in each), rounds
            base, rest, mcp = (median(rate for rate, _ in column) for column in zip(*rounds, strict=True))
            worker = float(in_site(site, GROUPING))
        yield (
            f"{name}: baseline {base:,.0f} a second; REST {rest:,.0f} ({rest / base:.2f} times); "
            f"MCP {mcp:,.0f} ({mcp / base:.2f} times); the worker {worker:,.0f} ({worker / rest:.2f} times REST)"
        )
