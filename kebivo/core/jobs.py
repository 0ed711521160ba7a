from django.conf import settings

from kebivo.core.api.idempotency import drop_old_keys, old_keys
from kebivo.core.meaning.loading import workers_model
from kebivo.core.notices.personal import mail_people
from kebivo.core.notices.sending import start_senders, waiting_destinations
from kebivo.core.work.jobs import Job

JOBS = [
    Job(name="mail people", run=mail_people, is_due=lambda: bool(settings.EMAIL_HOST), every=10),
    Job(name="load the sentence model", run=workers_model, is_due=lambda: True, every=60, cluster="grouping"),
    Job(name="send notices", run=start_senders, is_due=lambda: bool(waiting_destinations())),
    Job(name="drop old idempotency keys", run=drop_old_keys, is_due=lambda: old_keys().exists(), every=3600),
]
