"""The demo's owners mark their spot checks. Kebivo draws those later, so what they would say waits in a file."""

import json
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

from audit.models import SpotCheck, SpotSample
from audit.quality.spot_checks.marking import set_mark
from kebivo.core.models import User
from kebivo.site.demo.folder import PROJECT, demo_folder
from kebivo.site.demo.script import Talk

LEFT_TO_MARK = 6


def _file() -> Path:
    return demo_folder() / "story/marks.json"


def keep_marks(talks: Sequence[Talk]) -> None:
    _file().write_text(json.dumps({talk.id: talk.mark for talk in talks}), encoding="utf-8")


def mark_samples() -> None:
    """Once, and last week's only in part."""
    if not _file().exists():
        return
    marks = json.loads(_file().read_text(encoding="utf-8"))
    waiting = SpotCheck.objects.waiting().filter(question__project__name=PROJECT, question__session__in=list(marks))
    for sample in SpotSample.objects.all():
        checks = list(waiting.filter(sample=sample).select_related("question").order_by("lot"))
        is_latest = sample.week == SpotSample.this_week() - timedelta(weeks=1)
        for check in checks[:-LEFT_TO_MARK] if is_latest else checks:
            owners = User.objects.filter(teams=check.question.team_id, is_active=True, is_read_only=False)
            if check.question.team_id and (owner := owners.first()):
                set_mark(check.pk, marks[check.question.session], was="", by=owner)
    _file().unlink()
