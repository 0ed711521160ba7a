import threading
import time
from datetime import timedelta
from types import SimpleNamespace

import pytest

from kebivo.core.jobs import leases, pool
from kebivo.core.models import Lease
from tests.support.servers import wait_for

pytestmark = pytest.mark.django_db(transaction=True)
UNTIL_STOPPED = """
import time
from kebivo.core.jobs import pool

def work():
    while not pool.is_stopping():
        time.sleep(0.01)
    print("stopped")

pool.start("work", work)
"""


def test_work_that_finds_no_room_is_left_unclaimed_for_later():
    released, done, ids = threading.Event(), [], list(range(pool.THREADS + 5))

    def work(pk):
        released.wait(60)
        done.append(pk)

    started = pool.start_each("row:", ids, work)
    left = leases.unheld("row:", ids)
    released.set()
    assert (len(started), len(left)) == (pool.THREADS, 5)

    for each in started:
        each.join()
    for each in pool.start_each("row:", left, work):
        each.join()

    assert sorted(done) == ids
    assert not leases.held_names("row:")


def test_a_fault_keeps_its_lease_and_neither_it_nor_a_lost_claim_uses_up_a_thread():
    for number in range(pool.THREADS + 1):
        pool.start(f"row:{number}", lambda: 1 / 0).join()
        assert pool.start(f"row:{number}", lambda: None) is None


def test_only_leases_that_are_kept_alive_are_renewed(monkeypatch):
    is_due = threading.Event()

    def sleep(seconds):
        if is_due.wait(seconds):
            is_due.clear()

    monkeypatch.setattr(leases, "_renewer", leases._Renewer())
    monkeypatch.setattr(leases, "time", SimpleNamespace(time=time.time, sleep=sleep))
    kept, dropped = (leases.claim(name, term=timedelta(0)) for name in ("kept", "dropped"))

    with leases.kept_alive("kept", kept):
        with leases.kept_alive("dropped", dropped):
            pass
        is_due.set()
        wait_for(lambda: leases.held_names(""))

    assert leases.held_names("") == {"kept"}
    assert Lease.objects.count() == 2


def test_work_hears_that_its_process_is_ending(site):
    code = f"exec({UNTIL_STOPPED!r}, {{}})"

    assert site.run("shell", "-v", "0", "-c", code, timeout=120).stdout == "stopped\n"
