"""Copies a question's turns as it is counted, which is the only moment that a transcript's words are at hand."""

from collections.abc import Collection, Sequence

from audit.conversations.unanswered.questions import Asked
from audit.models import CountedQuestion, SpotCheck, SpotSample
from audit.quality.outcomes import week_of
from audit.quality.tally import as_number
from kebivo.core.models import Project
from kebivo.core.secrets import keyed_digest


def copy_turns(counted: Sequence[tuple[Asked, CountedQuestion]], *, new: Collection[int]) -> None:
    """`new` has the ids of the rows that were just added, so each question gets one chance however often it is read.

    The caller holds the counts' lock, as erasure does.
    """
    projects, first_week = set(Project.objects.filter(spot_checks=True).values_list("pk")), SpotSample.first_week()
    counted = [
        (asked, row)
        for asked, row in counted
        if (row.project_id,) in projects
        and week_of(row.asked_at) >= first_week
        and (row.key == as_number(asked.key) or not asked.may_dispute)  # a dispute is counted with what it disputes
    ]
    added = {row.pk: _new_check(asked, row) for asked, row in counted if row.pk in new}
    SpotCheck.objects.bulk_create(added.values())
    again = {row.pk: asked for asked, row in counted if row.pk not in new}
    for check in SpotCheck.objects.with_text().filter(question__in=list(again)):
        _complete(check, again[check.question_id])


def lot_of(question: CountedQuestion) -> int:
    """It needs the secret key, so an agent can't choose ids that are never picked."""
    return int(keyed_digest("spot-check", f"{question.project_id} {question.key}")[:15], 16)


def _new_check(asked: Asked, row: CountedQuestion) -> SpotCheck:
    keys = list(dict.fromkeys(filter(None, (asked.miss_key, asked.key.hex()))))
    user = asked.user[:256].replace("\0", " ").encode(errors="replace").decode()
    return SpotCheck(question=row, lot=lot_of(row), turns=_turns(asked), user_reference=user, miss_keys=keys)


def _turns(asked: Asked) -> list[dict[str, str]]:
    from kebivo.nlp.detectors.personal_data import masked  # slow to import

    return [{"role": role, "text": masked(text)} for role, text in asked.lines]


def _complete(check: SpotCheck, asked: Asked) -> None:
    """More of it has come, such as the answer after the agent asked back. What someone has marked stays as it was."""
    row, turns = SpotCheck.objects.with_text().filter(pk=check.pk), _turns(asked)
    if asked.miss_key not in ("", *check.miss_keys):
        row.update(miss_keys=[asked.miss_key, *check.miss_keys][:5])
    if turns != check.turns and len(turns) >= len(check.turns or ()):
        row.filter(mark="").update(turns=turns, passages=None)
