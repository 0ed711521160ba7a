from datetime import datetime

from audit.checks.base import Check, Settled
from audit.checks.checkpoints import state_of
from audit.checks.writes.check import NOTHING_TO_COMPARE, LastLook, Writes, WritesInputs
from audit.context import Audit
from audit.results import Result


def prepare(audit: Audit) -> Check:
    state = None if audit.is_replay else state_of(audit.knowledge_base, "writes")
    head = audit.index.source.history.head()
    if not (head or audit.knowledge_base.pk):  # a bare folder has no agents' areas to hold a transcript against
        return Settled(Result(skipped=NOTHING_TO_COMPARE))
    return Writes(
        WritesInputs(
            documents=audit.index,
            paths=audit.paths,
            roster=audit.roster,
            reports_folder=audit.knowledge_base.reports,
            head=head,
            before=LastLook(datetime.fromisoformat(state["at"]), state["head"], state["files"]) if state else None,
            now=audit.now,
            is_replay=audit.is_replay,
            will_save=not audit.is_dry,
        )
    )
