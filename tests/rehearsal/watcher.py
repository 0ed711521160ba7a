"""A process beside the workers, which only reads. For each line of input, it prints what is running and due."""

import json
import sys

import django

SLOWEST_LOOK = 15
"""A job that is looked at less often than every so many seconds is upkeep, such as keeping a model loaded."""


def state():
    from django_q.models import OrmQ

    from kebivo.core.jobs import heartbeat, leases
    from kebivo.core.jobs.registry import Job, all_jobs

    def running():
        held = [name for name in leases.held_names("") if not name.startswith(signs)]
        return held or (["a queued task"] if OrmQ.objects.exists() else [])

    signs = (heartbeat.PREFIX, heartbeat.FAILING_PREFIX)
    if now_running := running():
        return {"running": now_running, "due": []}
    jobs = [job for job in all_jobs().values() if isinstance(job, Job) and job.every <= SLOWEST_LOOK]
    due = [job.name for job in jobs if job.is_due()]
    return {"due": due, "running": running()}


if __name__ == "__main__":
    django.setup()
    for _ in sys.stdin:
        print(json.dumps(state()), flush=True)
