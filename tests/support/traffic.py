import itertools
import threading
import time

import requests

from tests.support.servers import wait_for


class Traffic:
    """Agents that report without pause, and remember each id that they were given."""

    def __init__(self, urls, token, *, clients=4, questions=40):
        self.accepted, self.refusals, self.is_over = [], [], False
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
            time.sleep(0.03)

    def flows(self, more=30):
        wanted = len(self.accepted) + more
        wait_for(lambda: len(self.accepted) >= wanted, "reports to be accepted", timeout=120)

    def __enter__(self):
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, *error):
        self.is_over = True
        for thread in self.threads:
            thread.join()
