from django.conf import settings

from kebivo.core.items.claims import release_lost_claims
from kebivo.core.jobs.registry import Job
from kebivo.core.llm.embeddings import workers_model
from kebivo.core.notifications.personal import mail_people
from kebivo.core.notifications.sending import start_senders, waiting_destinations

JOBS = [
    Job(name="mail people", run=mail_people, is_due=lambda: bool(settings.EMAIL_HOST), every=10),
    Job(name="load the sentence model", run=workers_model, is_due=lambda: True, every=60, cluster="grouping"),
    # For items that change hands with their pipeline or their folder.
    Job(name="release lost claims", run=release_lost_claims, is_due=lambda: True, every=600),
    Job(name="send notices", run=start_senders, is_due=lambda: bool(waiting_destinations())),
]
