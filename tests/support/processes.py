import subprocess
from datetime import UTC, datetime

from kebivo.core.jobs.leases import TERM


def processes():
    rows = subprocess.check_output(["ps", "-axo", "pid=,ppid=,stat=,args=", "-ww"], text=True).splitlines()
    return [
        (int(pid), int(parent), args)
        for pid, parent, state, args in (r.split(None, 3) for r in rows)
        if "Z" not in state
    ]


def descendants(pid, running=None):
    running = running or processes()
    children = {child: args for child, parent, args in running if parent == pid}
    return children | {pid: args for child in children for pid, args in descendants(child, running).items()}


def still_running(pids):
    return {pid for pid, _, _ in processes()} & set(pids)


def lapse_abandoned_leases(site):
    """Moves the clock for those that have missed two renewals, rather than wait out the rest of their term."""
    now = datetime.now(UTC).replace(tzinfo=None)
    site.rows(f"UPDATE core_lease SET expires_at = '{now - TERM}' WHERE expires_at < '{now + TERM / 2}'")
