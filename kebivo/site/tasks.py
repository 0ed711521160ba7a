from django.conf import settings

from kebivo.api.idempotency import drop_old_keys, old_keys
from kebivo.core.jobs.registry import Job
from kebivo.site.erasure import drop_old_text

JOBS = [
    Job(name="drop old idempotency keys", run=drop_old_keys, is_due=lambda: old_keys().exists(), every=3600),
    Job(name="drop old text", run=drop_old_text, is_due=lambda: any(settings.KEEP_DAYS.values()), every=3600),
]
