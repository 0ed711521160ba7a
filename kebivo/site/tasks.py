from kebivo.api.idempotency import drop_old_keys
from kebivo.console.sending_once import drop_old_sends
from kebivo.core.jobs.registry import Job, Sweep
from kebivo.core.llm.cache import drop_unused_verdicts
from kebivo.site.demo.finishing import finish_demo, is_finish_due
from kebivo.site.future_moments import has_future_moments, take_back_future_moments
from kebivo.site.imports.changes import drop_old_imports, to_import, to_preview
from kebivo.site.retention import drop_old_text


def preview_uploads() -> None:
    from kebivo.site.imports import working

    working.preview_waiting()


def import_uploads() -> None:
    from kebivo.site.imports import working

    working.import_waiting()


JOBS = [
    Job(name="preview uploads", run=preview_uploads, is_due=lambda: to_preview().exists(), every=1),
    Job(name="import uploads", run=import_uploads, is_due=lambda: to_import().exists(), every=1, cluster="audits"),
    Sweep(name="drop old imports", run=drop_old_imports),
    Job(name="take back future moments", run=take_back_future_moments, is_due=has_future_moments, every=60),
    Job(name="finish the demo", run=finish_demo, is_due=is_finish_due, every=3, cluster="audits"),
    Sweep(name="drop old idempotency keys", run=drop_old_keys),
    Sweep(name="drop old sends of forms", run=drop_old_sends),
    Sweep(name="drop old text", run=drop_old_text),
    Sweep(name="drop unused verdicts", run=drop_unused_verdicts),
]
