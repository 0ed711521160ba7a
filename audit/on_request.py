"""“Audit now”: a person asks in the console, and the worker runs it. The row is the queue."""

import logging
from datetime import datetime, timedelta

from django.utils import timezone

from audit.models import AuditRequest, knowledge_bases_of
from kebivo.core.jobs.leases import unheld
from kebivo.core.models import User
from kebivo.lib.errors import Conflict, Refusal
from knowledge.models import KnowledgeBase

WAITS_FOR_ITS_HOST = timedelta(minutes=1)
"""After this any worker takes it, so that a folder which no host has ends in a run that says so."""
logger = logging.getLogger(__name__)


def request_audit(knowledge_base: KnowledgeBase, *, by: User) -> bool:
    """Returns False if one was asked for already."""
    if by.is_read_only or not knowledge_bases_of(by).filter(pk=knowledge_base.pk).exists():
        raise Refusal("Only those who own something in a knowledge base can have it audited.")
    _, is_new = AuditRequest.objects.get_or_create(knowledge_base=knowledge_base)
    return is_new


def due_requests() -> list[AuditRequest]:
    """One that comes during an audit waits for its end, since that audit may have read the files already."""
    requests = AuditRequest.objects.select_related("knowledge_base").in_bulk()
    overdue = timezone.now() - WAITS_FOR_ITS_HOST
    idle = [requests[pk] for pk in unheld("audit:", list(requests))]
    return [each for each in idle if each.asked_at < overdue or each.knowledge_base.open_source().is_reachable()]


def run_requested_audits(now: datetime | None = None) -> None:
    from audit.context import Audit
    from audit.reporting.mail import tell_teams
    from audit.running import run_audit

    for request in due_requests():
        audit = Audit(knowledge_base=request.knowledge_base, now=now or timezone.now(), is_dry=False)
        try:
            run_audit(audit)
        except Conflict:
            continue
        except Refusal as refusal:
            logger.warning("%s", refusal)
        request.delete()
        tell_teams(audit.today)
