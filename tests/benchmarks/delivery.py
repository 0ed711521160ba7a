"""How long a report takes to reach a healthy webhook, with and without dead destinations beside it."""

import queue
import statistics
import threading
import time

import requests

from tests.support.servers import WebServer
from tests.support.site import Site

REPORTS = 30
DEAD = 8


def run(scratch):
    arrivals, never = queue.Queue(), threading.Event()
    healthy = WebServer(lambda request: arrivals.put(time.perf_counter()) or (200, {}))
    hanging = WebServer(lambda request: never.wait())
    dead = [f"dead-{n}" for n in range(DEAD)]
    urls = {"healthy": healthy.url} | dict.fromkeys(dead, hanging.url)
    with Site(scratch) as site:
        site.apply(
            destinations=[{"name": name, "type": "webhook", "url": url} for name, url in urls.items()],
            projects=[
                {"name": "alone", "fallback": {"to": ["healthy"]}},
                {"name": "crowded", "fallback": {"to": [*dead, "healthy"]}},
            ],
        )
        site.serve()
        alone, crowded = (waits(site, project, arrivals) for project in ("alone", "crowded"))
    for label, seconds in (("one healthy webhook", alone), (f"beside {DEAD} that hang", crowded)):
        yield f"{label}: median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s"
    yield f"ratio of the medians: {statistics.median(crowded) / statistics.median(alone):.2f}"


def waits(site, project, arrivals):
    headers = {"Authorization": f"Bearer {site.token(project, 'feedback:gap')}"}
    seconds = []
    for n in range(REPORTS + 1):
        time.sleep(0.3 + n % 7 * 0.03)  # out of step with the worker's polling
        sent = time.perf_counter()
        body = {"event_type": "knowledge_gap", "question": f"Question {n}?"}
        requests.post(f"{site.url}/api/v1/feedback", json=body, headers=headers).raise_for_status()
        seconds.append(arrivals.get(timeout=60) - sent)
    return seconds[1:]  # the first also waited for the worker to start
