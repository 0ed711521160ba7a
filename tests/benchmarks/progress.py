"""Progress at 1,000,000 turns beside 10,000, with gaps, reports, fixes and findings in proportion."""

from statistics import median
from uuid import UUID

from tests.benchmarks._filling import databases, in_site
from tests.benchmarks.intake import set_up
from tests.benchmarks.million import SESSIONS, page_time
from tests.support.site import ROOT, Site

PAGES = {
    "Progress": "/admin/progress/",
    "one agent": "/admin/progress/?agent=agent+1",
    "one large topic": f"/admin/progress/?topic={UUID(int=3)}",
}
FILL = """
import sys
sys.path.insert(0, root)
from tests.benchmarks._history import fill_history
fill_history(turns)
"""
COUNT = """
import time
from feedback.gaps.counts import store_counts
start = time.perf_counter()
store_counts()
print(f"{time.perf_counter() - start:.1f} s")
"""


def compared(sites, sessions, path):
    rounds = [[page_time(*pair, path) for pair in zip(sites, sessions, strict=True)] for _ in range(9)]
    few, many = (median(each) * 1000 for each in zip(*rounds, strict=True))
    return f"{few:.0f} ms small, {many:.0f} ms ({many / few:.2f} times)"


def run(scratch):
    for name, on_postgres in databases():
        with Site(scratch / name, on_postgres=on_postgres) as empty:
            empty.run("migrate")
            sites = [Site(scratch / f"{name}-{size}", like=empty, on_postgres=on_postgres) for size in range(2)]
        with sites[0], sites[1]:
            for site, turns in zip(sites, (10_000, 1_000_000), strict=True):
                set_up(site, "--no-worker")
                in_site(site, FILL, root=str(ROOT), turns=turns)
            sessions = zip(*(site.python(SESSIONS).split() for site in sites), strict=True)
            roles = dict(zip(("owner", "administrator"), sessions, strict=True))
            yield f"{name}, administrator, with no worker: {compared(sites, roles['administrator'], PAGES['Progress'])}"
            yield f"{name}, the worker counts ahead in {[in_site(site, COUNT) for site in sites][-1]}"
            for role, own in roles.items():
                for label, path in PAGES.items():
                    yield f"{name}, {label}, {role}: {compared(sites, own, path)}"
