"""The wordings of a fix's nightly check, and how each has fared."""

from collections.abc import Collection, Sequence
from uuid import UUID

from audit.checks.behaviour.rotation import UNTRIED, Wording
from audit.models import Fix, TriedWording
from audit.models.fixes import wording_key
from feedback.gaps.models import GapGroup
from kebivo.core.blanking import REMOVED


def _questions_of(group: GapGroup) -> dict[str, str]:
    """By key: its own first, and then the most asked."""
    questions = [group.question, *group.survivor.wordings().values_list("question", flat=True)]
    return {wording_key(question): question for question in questions if question != REMOVED}


def wordings_of(fix: Fix) -> list[Wording]:
    """A merged gap's check stays with the wordings that it knows, as the other gap may want another answer."""
    rows = TriedWording.objects.filter(group=fix.group_id, check_key=fix.check_key)
    tried = {key: (state or UNTRIED, turn) for key, state, turn in rows.values_list("wording_key", "state", "turn")}
    own = wording_key(fix.group.question)
    return [
        Wording(key, question, *tried.get(key, (UNTRIED, 0)))
        for key, question in _questions_of(fix.group).items()
        if fix.group.merged_into_id is None or key == own or key in tried
    ]


def record_night(group_id: str, check_key: str, asked: Sequence[Wording]) -> None:
    rows = [
        TriedWording(
            group_id=UUID(group_id),
            check_key=check_key,
            wording_key=each.key,
            turn=each.turn,
            state="" if each.state == UNTRIED else each.state,
        )
        for each in asked
    ]
    TriedWording.objects.bulk_create(
        rows,
        update_conflicts=True,
        unique_fields=["group", "check_key", "wording_key"],
        update_fields=["turn", "state"],
    )


def forget_erased_wordings(group_ids: Collection[UUID]) -> None:
    """A key would confirm a guess at its question. What other wordings have proved stays."""
    for group in GapGroup.objects.filter(pk__in=group_ids):
        kept, rows = _questions_of(group), TriedWording.objects.filter(group=group)
        rows.filter(pk__in=[pk for pk, key in rows.values_list("pk", "wording_key") if key not in kept]).delete()
