"""Real processes meet real faults under load. Afterwards every accepted id is checked."""

import os
import random
import resource
import signal
import socket
import threading
import time
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import UTC, datetime

import pytest
import requests

from tests.support.processes import descendants, lapse_abandoned_leases
from tests.support.servers import Mailbox, wait_for
from tests.support.site import Site
from tests.support.traffic import Traffic


def set_up(site, hook):
    rule = {"name": "all", "to": "hook", "notify": "every_report"}
    site.apply(
        destinations=[{"name": "hook", "type": "webhook", "url": hook.url}], projects=[{"name": "p", "rules": rule}]
    )
    site.serve(KEBIVO_RATE_LIMIT="0")
    return Traffic([site.url], site.token("p", "feedback:gap"))


def check_every_id(site, traffic, hook):
    def is_delivered():
        lapse_abandoned_leases(site)
        return set(traffic.accepted) <= {request.json["event_id"] for request in hook.requests[:]}

    wait_for(is_delivered, "every accepted report's delivery", timeout=200)
    stored, delivery_ids = {each["id"]: each for each in site.reports("p")}, defaultdict(set)
    for request in hook.requests[:]:
        delivery_ids[request.json["event_id"]].add(request.headers["webhook-id"])
    assert all(stored[each]["group"] and len(delivery_ids[each]) == 1 for each in traffic.accepted)
    assert len({each["group"]["id"] for each in stored.values() if each["group"]}) == traffic.questions
    miscounted = "GapGroup.objects.annotate(n=Count('reports')).exclude(n=F('occurrence_count')).count()"
    assert site.python(f"from django.db.models import Count, F; print({miscounted})") == "0"


def test_killing_the_web_server_and_the_workers(site, web_server):
    chance, hook = random.Random(8), web_server()
    with set_up(site, hook) as traffic:
        wait_for(lambda: hook.requests, "the first delivery")
        for victims in chance.sample(["web", "worker", "child"], 3):
            with traffic.hurrying():
                traffic.flows(chance.randint(20, 60))
                for pid, command in descendants(site.process.pid).items():
                    with suppress(ProcessLookupError):
                        if victims in command:
                            os.kill(pid, signal.SIGKILL)
        traffic.flows()

    check_every_id(site, traffic, hook)
    assert traffic.refusals == []


def test_a_postgresql_crash_and_restart(tmp_path, own_postgres, web_server):
    with Site(tmp_path, on_postgres=False) as site:
        site.env["DATABASE_URL"], hook = own_postgres.url, web_server()
        with set_up(site, hook) as traffic:
            wait_for(lambda: hook.requests, "the first delivery")
            traffic.flows(50)
            own_postgres.crash()
            traffic.until(lambda: len(traffic.refusals) > 30, "refusals")
            pages = [
                requests.get(site.url + path, cookies={"kebivo_session": "x" * 32})
                for path in ("/health/ready", "/admin/")
            ]
            own_postgres.start()
            traffic.flows()

        check_every_id(site, traffic, hook)
    assert set(traffic.refusals) == {(503, "2")}
    assert [page.status_code for page in pages] == [503, 503]
    assert "Traceback" not in site.log


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="It needs Linux.")
def test_a_full_disk(tmp_path, web_server):
    """A limit on the size of files makes the service's writes fail as they do on a full disk."""

    def limit_files(size):
        for pid in descendants(site.process.pid):
            with suppress(ProcessLookupError):
                resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with Site(tmp_path, on_postgres=False) as site:
        with set_up(site, hook := web_server()) as traffic:
            wait_for(lambda: hook.requests, "the first delivery")
            traffic.flows(50)
            limit_files(4096)
            traffic.until(lambda: len(traffic.refusals) > 60, "refusals")
            limit_files(resource.RLIM_INFINITY)
            traffic.flows()

        check_every_id(site, traffic, hook)
    assert set(traffic.refusals) == {(503, "2")}


class BadHook:
    """A webhook that misbehaves once, and then answers properly."""

    def __init__(self, manner):
        self.manner, self.ids, self.socket = manner, [], socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.socket.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._answer, args=(self.socket.accept()[0],), daemon=True).start()

    def _answer(self, connection):
        with connection, suppress(OSError):
            self.ids.append(connection.recv(65_536).partition(b"webhook-id: ")[2][:36].decode())
            if len(self.ids) > 1:
                connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
            elif self.manner != "hangs":
                connection.sendall(b"HTTP/1.1 500 No\r\n" + (b"X: " if self.manner == "trickles" else b"\r\n"))
                while True:
                    connection.sendall(b"x" * (1 if self.manner == "trickles" else 65_536))
                    time.sleep(0.01)
            while connection.recv(65_536):
                pass


def test_mail_that_is_down_and_webhooks_that_hang_trickle_or_never_end(site):
    hooks, mailbox = [BadHook(manner) for manner in ("hangs", "trickles", "never ends")], Mailbox()
    destinations = [{"name": each.manner, "type": "webhook", "url": each.url} for each in hooks]
    destinations.append({"name": "mail", "type": "email", "to": "hr@example.com"})
    site.apply(
        destinations=destinations, projects=[{"name": "p", "fallback": {"to": [d["name"] for d in destinations]}}]
    )
    headers = {"Authorization": f"Bearer {site.serve(EMAIL_URL=mailbox.url).token('p', 'feedback:gap')}"}
    for question in "abc":
        requests.post(
            f"{site.url}/api/v1/feedback", json={"event_type": "knowledge_gap", "question": question}, headers=headers
        )

    def is_all_sent():
        """The later retries are minutes apart, so the clock is moved for them."""
        now = datetime.now(UTC).replace(tzinfo=None)
        site.rows(f"UPDATE core_delivery SET next_try_at = '{now}' WHERE status = 'pending' AND next_try_at > '{now}'")
        return not site.count("core_delivery", "status != 'sent'")

    tries = "core_attempt JOIN core_delivery d ON delivery_id = d.id JOIN core_destination t ON d.destination_id = t.id"
    wait_for(lambda: site.count(tries, "t.name = 'mail'") >= 3)
    mailbox.controller.start()
    try:
        wait_for(is_all_sent, "every delivery", timeout=200)
    finally:
        mailbox.controller.stop()
        for hook in hooks:
            hook.socket.close()

    received = {each for hook in hooks for each in hook.ids} | {mail["X-Delivery-ID"] for mail in mailbox.messages}
    assert received == set(site.python("print(*Delivery.objects.values_list('pk', flat=True))").split())
    assert [sorted(Counter(hook.ids).values()) for hook in hooks] == [[1, 1, 2]] * 3
    assert len(mailbox.messages) == 3
