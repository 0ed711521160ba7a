"""A task that does nothing but show that a cluster's tasks get run.

It goes the way of every task, from the pusher through the queue to a worker, but not through the database. So it tests
this host's cluster and no other, and an outage of the database isn't taken for a stuck cluster.
"""

import ctypes
import multiprocessing
import uuid

from django.utils import timezone
from django_q.signing import SignedPackage

from kebivo.core.jobs import heartbeat

answered = multiprocessing.RawValue(ctypes.c_uint64)
"""Shared by the processes that are forked after this import. It has no lock, which a killed one could take with it."""


def package(cluster: str) -> str:
    """What a broker hands to django-q2's pusher."""
    task = {
        "id": uuid.uuid4().hex,
        "name": "probe",
        "func": f"{__name__}.answer",
        "args": (cluster,),
        "kwargs": {},
        "started": timezone.now(),
    }
    return str(SignedPackage.dumps(task))


def answer(cluster: str) -> None:
    answered.value += 1
    heartbeat.beat(cluster)
