import pytest
from django.utils import timezone

from feedback.gaps import status
from kebivo.core.items.working import hand_over, wake_item


@pytest.mark.parametrize(("way", "came_back"), [("a person", 0), ("a report", 1), ("a failed fix", 1)])
def test_every_way_of_reopening_leaves_the_same_state(report, owner, way, came_back):
    group = report()
    status.snooze_group(group, until=None, times=5, by=owner)
    status.resolve_group(group, by=owner, note="")
    status.doubt_fix(group, why="The note has gone.")
    before = timezone.now()

    {
        "a person": lambda: status.reopen_group(group, by=owner),
        "a report": report,
        "a failed fix": lambda: status.reopen_failed_fix(group, evidence="No answer.", tested_at=before),
    }[way]()

    group.refresh_from_db()
    assert (group.status, group.reopen_count, group.history.last().kind) == ("open", came_back, "reopened")
    assert (group.is_doubted, group.is_by_hand, group.snoozed_until, group.wakes_at_count) == (False, False, None, None)
    assert before <= group.waiting_since <= timezone.now()


@pytest.mark.parametrize("way", ["a person", "a report", "a hand-over", "a move"])
def test_every_way_of_waking_leaves_the_same_state(report, owner, it, way):
    group = report()
    status.snooze_group(group, until=None, times=1, by=owner)
    before = timezone.now()

    {
        "a person": lambda: wake_item(group, by=owner),
        "a report": report,
        "a hand-over": lambda: hand_over(group, it, by=owner),
        "a move": lambda: status.start_group(group, by=owner),
    }[way]()

    group.refresh_from_db()
    assert (group.is_by_hand, group.snoozed_until, group.wakes_at_count) == (True, None, None)
    assert before <= group.waiting_since <= timezone.now()
