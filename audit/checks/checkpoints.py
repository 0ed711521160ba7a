"""Where each check takes up next time. Saved with the run, and only for a check that succeeded."""

from typing import Any

from audit.models import CheckState, Position
from audit.results import Bookmark
from knowledge.models import KnowledgeBase


def state_of(knowledge_base: KnowledgeBase, check: str) -> Any:
    rows = CheckState.objects.filter(knowledge_base=knowledge_base.pk, check_name=check)
    return rows.values_list("state", flat=True).first() if knowledge_base.pk else None


def checkpoint_of(knowledge_base: KnowledgeBase, check: str) -> dict[str, tuple[str, bytes]]:
    rows = Position.objects.filter(knowledge_base=knowledge_base, check_name=check)
    return {row.source: (row.stamp, bytes(row.keys)) for row in rows}


def save_bookmark(knowledge_base: KnowledgeBase, check: str, bookmark: Bookmark) -> None:
    owner: dict[str, Any] = {"knowledge_base": knowledge_base, "check_name": check}
    stored = dict(Position.objects.filter(**owner).values_list("source", "pk"))
    standing = {source for source, read in bookmark.files.items() if read is None}
    outdated = [pk for source, pk in stored.items() if source not in standing]
    for start in range(0, len(outdated), 5_000):
        Position.objects.filter(pk__in=outdated[start : start + 5_000]).delete()
    changed = ((source, read) for source, read in bookmark.files.items() if read)
    Position.objects.bulk_create(
        [Position(**owner, source=source, stamp=stamp, keys=keys) for source, (stamp, keys) in changed], batch_size=200
    )
    if bookmark.state is not None:
        CheckState.objects.update_or_create(**owner, defaults={"state": bookmark.state})
