from audit.checks.base import Check, Settled
from audit.checks.rules.check import OwnRule, Rules
from audit.context import Audit
from audit.models import MessageRule
from audit.results import Result


def prepare(audit: Audit) -> Check:
    if not audit.logs.are_set_up:
        return Settled(Result(skipped="no transcripts set up", closes_findings=True))
    rows = MessageRule.objects.filter(is_active=True).values_list(*OwnRule._fields) if audit.knowledge_base.pk else []
    return Rules(audit.grading, [OwnRule._make(row) for row in rows])
