import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import OperationalError, connection, transaction

from feedback.gaps import intake
from feedback.gaps.models import Report
from kebivo.core import batching, tokens
from kebivo.core.batching import Batcher
from tests.support.servers import wait_for


def together(batcher, calls, meanwhile=lambda: None):
    """The calls' futures. The first is held at the end of its work until the others have gathered behind it."""
    work, is_held, goes_on = batcher.work, threading.Event(), threading.Event()

    def held(items):
        result = work(items)
        if not is_held.is_set():
            is_held.set()
            goes_on.wait(30)
        return result

    def on_own_connection(call):
        try:
            return call()
        finally:
            connection.close()

    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(len(calls)) as pool:
        patch.setattr(batcher, "work", held)
        patch.setattr(batching, "PATIENCE_SECONDS", 30)
        first = pool.submit(on_own_connection, calls[0])
        assert is_held.wait(30)
        meanwhile()
        others = [pool.submit(on_own_connection, call) for call in calls[1:]]
        wait_for(lambda: len(batcher._items) == len(others))
        assert not any(each.done() for each in others)
        goes_on.set()
    return [first, *others]


def test_reports_that_come_together_are_each_stored_and_a_bad_one_fails_alone(project, transactional_db):
    token, _ = tokens.create_token(project, scopes=["feedback:gap"])

    def submit(question):
        fields = {"event_type": "knowledge_gap", "question": question, "tags": ["a", "b"], "metadata": {"q": question}}
        return lambda: intake.submit_report(token, fields=fields, source="rest").event_id

    good = together(intake._inserts, [submit(question) for question in "abc"])
    mixed = together(intake._inserts, [submit(question) for question in ("d", "e", None, "f")])

    assert mixed.pop(2).exception()
    assert {str(row.pk): (row.question, row.tags, row.metadata) for row in Report.objects.all()} == {
        call.result(): (question, ["a", "b"], {"q": question})
        for call, question in zip(good + mixed, "abcdef", strict=True)
    }


def test_a_token_revoked_during_a_read_is_refused_to_whoever_comes_next(project, other_project, transactional_db):
    (revoked, first), (live, second), (other, third) = (
        tokens.create_token(each, scopes=["feedback:gap"]) for each in (project, project, other_project)
    )
    calls = [lambda secret=secret: tokens.find_token(secret) for secret in (first, first, second, third, "unknown")]

    found = together(tokens._lookups, calls, meanwhile=lambda: tokens.revoke_token(revoked))

    assert [each.result() for each in found] == [revoked, None, live, other, None]


def test_a_fault_of_the_database_reaches_the_whole_batch_and_is_not_tried_again():
    batches = []

    def work(items):
        batches.append(sorted(items))
        if 1 in items:
            raise OperationalError

    batcher = Batcher(work)
    calls = together(batcher, [lambda number=number: batcher.do(number) for number in range(3)])
    batcher.do(3)

    assert [type(call.exception()) for call in calls[1:]] == [OperationalError] * 2
    assert batches == [[0], [1, 2], [3]]


def test_a_stuck_batch_holds_up_the_next_only_briefly(monkeypatch):
    monkeypatch.setattr(batching, "PATIENCE_SECONDS", 0.01)
    batcher = Batcher(lambda items: items)

    with batcher._working:
        assert batcher.do(1) == [1]


def test_a_caller_in_a_transaction_joins_no_batch(db):
    batcher = Batcher(lambda items: items)
    batcher._items.append("another thread's")

    with transaction.atomic():
        assert batcher.do("own") == ["own"]
