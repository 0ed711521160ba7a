"""The memory that the audit of `replies` takes for a log of 1 GB."""

from tests.benchmarks.replies import audited, write_log
from tests.support.site import Site

REPLIES = 300_000


def run(scratch):
    write_log(log := scratch / "log.jsonl", REPLIES, padding=380)
    with Site(scratch) as site:
        yield f"a log of {log.stat().st_size / 1e9:.1f} GB with {REPLIES:,} replies: {audited(site, log)[1]:.0f} MB"
