from django.conf import settings

from kebivo.core.work.jobs import Job
from kebivo.site.forgetting import drop_old_text

JOBS = [Job(name="drop old text", run=drop_old_text, is_due=lambda: any(settings.KEEP_DAYS.values()), every=3600)]
