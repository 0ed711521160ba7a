import subprocess


def processes():
    rows = subprocess.check_output(["ps", "-axo", "pid=,ppid=,stat=,args=", "-ww"], text=True).splitlines()
    return [
        (int(pid), int(parent), args)
        for pid, parent, state, args in (r.split(None, 3) for r in rows)
        if "Z" not in state
    ]


def descendants(pid):
    children = {child: args for child, parent, args in processes() if parent == pid}
    return children | {pid: args for child in children for pid, args in descendants(child).items()}


def still_running(pids):
    return {pid for pid, _, _ in processes()} & set(pids)
