from kebivo.api.idempotency import drop_old_keys
from kebivo.core.jobs.registry import Sweep
from kebivo.site.retention import drop_old_text

JOBS = [
    Sweep(name="drop old idempotency keys", run=drop_old_keys),
    Sweep(name="drop old text", run=drop_old_text),
]
