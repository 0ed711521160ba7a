import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest
from django.db import connection, connections

from kebivo.core.jobs import leases


def at_once(*calls):
    """Starts the calls together, each with a database connection of its own, and returns their results."""
    start = threading.Barrier(len(calls))

    def run(call):
        try:
            start.wait()
            return call()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


@pytest.fixture(scope="session", autouse=True)
def _no_renewals_within_a_tests_transaction():
    """The renewing thread can't see a lease that the test never commits, and on SQLite it would wait 15 seconds for
    the test's lock while the test waits for it. There the holder's own queries renew its lease.
    """
    tests_own, renew_all = connections["default"], leases._Renewer._renew_all

    def renew_if_committed(renewer):
        if not any(block._from_testcase for block in tests_own.atomic_blocks):
            renew_all(renewer)

    with patch.object(leases._Renewer, "_renew_all", renew_if_committed):
        yield
