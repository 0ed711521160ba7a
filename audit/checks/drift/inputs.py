from audit.checks.base import Check, Settled
from audit.checks.checkpoints import state_of
from audit.checks.drift.check import Drift, DriftInputs
from audit.checks.drift.ledger import Said
from audit.context import Audit
from audit.results import Result


def prepare(audit: Audit) -> Check:
    if not audit.logs.are_set_up:
        return Settled(Result(skipped="no transcripts set up"))
    rows = None if audit.is_dry else state_of(audit.knowledge_base, "drift")
    earlier = [Said._make(row)._replace(is_new=False) for row in rows or ()]
    zone = audit.knowledge_base.zone
    return Drift(DriftInputs(grading=audit.grading, paths=audit.paths, earlier=earlier, now=audit.now, zone=zone))
