import pytest

from feedback.evals.proposals import detect_pending
from feedback.reviews.corrections import attend_corrections
from feedback.reviews.models import Rejection
from feedback.reviews.rejections import record_rejection
from feedback.reviews.runs import record_run

REJECTED = {"text": "Your refund is guaranteed."}


def worked(record):
    """The record, once the worker has run every correction that waits."""
    for thread in attend_corrections():
        thread.join()
    return Rejection.objects.get(pk=record.pk)


@pytest.fixture
def pipeline(project, hr):
    return project.pipelines.create(name="refund-reply", team=hr, runner_type="local", graph="scripted")


@pytest.fixture
def reject(pipeline):
    """reject(input, …) records a run and its rejection, and lets the worker's job look for an eval gap."""

    def rejected(input=None, config=None, **fields):
        run = record_run(pipeline, input=input or {}, output=REJECTED, config=config or {})
        said = {"gate_id": "legal", "producing_node_id": "draft", "rejection_reason": 'Never say "guaranteed".'}
        rejection = record_rejection(run, by="a test", **{**said, "rejected_output": REJECTED, **fields})
        detect_pending()
        return Rejection.objects.get(pk=rejection.pk)

    return rejected
