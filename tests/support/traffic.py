import itertools
import threading
import time
from contextlib import contextmanager

import requests

from tests.support.servers import wait_for

HURRY, STROLL = 0.03, 0.4
"""Seconds between a client's reports."""


class Traffic:
    """Agents that never stop reporting, and remember each id that they were given.

    They hurry only while a test waits for them. Otherwise each wait for the service would pile up work for it.
    """

    def __init__(self, urls, token, *, clients=4, questions=40):
        self.accepted, self.refusals, self.is_over = [], [], False
        self.pause = STROLL
        self.numbers, self.token, self.questions = itertools.count(), token, questions
        self.threads = [threading.Thread(target=self._send, args=(urls[n % len(urls)],)) for n in range(clients)]

    def _send(self, url):
        while not self.is_over:
            body = {"event_type": "knowledge_gap", "question": f"Question {next(self.numbers) % self.questions}?"}
            try:
                reply = requests.post(
                    f"{url}/api/v1/feedback", json=body, headers={"Authorization": f"Bearer {self.token}"}, timeout=60
                )
                if reply.status_code == 202:
                    self.accepted.append(reply.json()["event_id"])
                else:
                    self.refusals.append((reply.status_code, reply.headers.get("Retry-After")))
            except requests.RequestException:
                pass  # the caller was told nothing, so nothing is owed
            time.sleep(self.pause)

    def flows(self, more=30):
        wanted = len(self.accepted) + more
        self.until(lambda: len(self.accepted) >= wanted, "reports to be accepted")

    def until(self, condition, what):
        with self.hurrying():
            wait_for(condition, what, timeout=120)

    @contextmanager
    def hurrying(self):
        before, self.pause = self.pause, HURRY
        yield
        self.pause = before

    def __enter__(self):
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, *error):
        self.is_over = True
        for thread in self.threads:
            thread.join()
