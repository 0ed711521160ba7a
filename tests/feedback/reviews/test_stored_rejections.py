"""What the upgrade makes of rejections as 0.8.0 left them."""

from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

from django.apps import apps
from django.db import connection

from feedback import migrations
from feedback.reviews.chains import corrections_so_far
from feedback.reviews.models import PipelineRun, Rejection
from feedback.reviews.rejections import review
from feedback.reviews.transitions import AI


def upgrade():
    [file] = Path(migrations.__file__).parent.glob("*_mend_stored_rejections.py")
    import_module(f"feedback.migrations.{file.stem}").mend(apps, SimpleNamespace(connection=connection))


def test_stored_rejections_are_mended(reject):
    withdrawn, caught, asked_for, unstarted = reject(), reject(), reject(), reject(feedback_handler_type=AI)
    review(asked_for, "correcting", by="a person")
    PipelineRun.objects.update(is_by_hand=False)
    unstarted.corrections.update(status="failed", error="The LangGraph Server could not be used. No.", due_at=None)
    Rejection.objects.filter(pk=withdrawn.pk).update(status="dismissed", correction_accepted=True)
    Rejection.objects.filter(pk=caught.pk).update(eval_gap=False, eval_results=[{"id": "deleted", "passed": False}])

    upgrade()

    assert not Rejection.objects.filter(correction_accepted=True).exists()
    assert Rejection.objects.get(needs_detection=True, eval_results=[], eval_gap=None) == caught
    assert PipelineRun.objects.get(is_by_hand=True) == asked_for.correction_run
    assert corrections_so_far(unstarted) == 0
