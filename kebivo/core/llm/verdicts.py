"""Asks the company's own LLM for verdicts. Pure checks import `protocol`, `prompts` and `quotes` instead.

Each answer is cached as it comes, so a run that is cut short loses none. A request that has failed before goes after
the others, so that it can't have the server given up on night after night.
"""

from collections.abc import Iterable
from itertools import islice
from operator import attrgetter
from typing import Any

from kebivo.core.llm.budget import Budget, StoredBudget, record
from kebivo.core.llm.cache import Cache, Entry, Key, StoredCache, key_for
from kebivo.core.llm.exchange import Fault
from kebivo.core.llm.prompts import fits, messages_for
from kebivo.core.llm.protocol import Answer, Judge, Request, Use, Verdict
from kebivo.core.llm.quotes import find_quote, quote_in
from kebivo.core.llm.replies import json_answer_in
from kebivo.core.llm.schemas import strict_schema
from kebivo.core.llm.sending import Sender, Task
from kebivo.core.llm.uses import is_judge_on_for

__all__ = ["Judge", "Request", "Verdict", "find_quote", "fits", "open_judge", "quote_in"]
BATCH = 200
TOO_LONG = "The text is too long for the judge."
FAILED_BEFORE = "The judge has failed on this before, and will be asked again in a later run."


def open_judge(*, use: Use, is_dry: bool) -> Judge | None:
    """None if ops haven't turned it on for this use. A dry one touches no database."""
    return JudgeRun(use=use, is_dry=is_dry) if is_judge_on_for(use) else None


class JudgeRun:
    def __init__(self, *, use: Use, is_dry: bool) -> None:
        self.is_dry = is_dry
        self.sender = Sender(Budget(use) if is_dry else StoredBudget(use))
        self._cache = Cache() if is_dry else StoredCache()
        self._failed: dict[Key, Verdict[Any]] = {}
        self._answered, self._last_fault, self._met_too_long = 0, "", False

    @property
    def problem(self) -> str:
        return self._last_fault or (TOO_LONG if self._met_too_long else "")

    @property
    def is_spent(self) -> bool:
        return bool(self.sender.stopped)

    def ask(self, requests: Iterable[Request[Answer]]) -> list[Verdict[Answer]]:
        verdicts: list[Verdict[Answer]] = []
        doubtful: dict[Key, Task] = {}
        answered, failed, rest = self._answered, len(self._failed), iter(requests)
        while batch := list(islice(rest, BATCH)):
            tasks = self._uncached(self._tasks_for(batch, verdicts), verdicts)
            for task in tasks:
                if task.failures and doubtful.setdefault(task.key, task) is not task:
                    doubtful[task.key].places += task.places
            self._send([task for task in tasks if not task.failures], verdicts)
        self._send(sorted(doubtful.values(), key=attrgetter("failures")), verdicts)
        if not self.is_dry:
            record(
                answered=self._answered - answered,
                failed=len(self._failed) - failed,
                waiting=sum(verdict.status == "waiting" for verdict in verdicts),
                problem=self._last_fault,
            )
        return verdicts

    def _tasks_for(self, batch: list[Request[Answer]], verdicts: list[Verdict[Answer]]) -> dict[Key, Task]:
        """Gives each request its place among the verdicts. Equal ones share a task."""
        tasks: dict[Key, Task] = {}
        for request in batch:
            if fits(request):
                messages = messages_for(request)
                key = key_for(messages, strict_schema(request.schema))
                tasks.setdefault(key, Task(key, messages, request.schema)).places.append(len(verdicts))
            else:
                self._met_too_long = True
            verdicts.append(Verdict("failed", cause=TOO_LONG))  # which stands only where there is no task
        return tasks

    def _uncached(self, tasks: dict[Key, Task], verdicts: list[Verdict[Answer]]) -> list[Task]:
        entries, left = self._cache.look_up(tasks), []
        for key, task in tasks.items():
            written, task.failures = entries.get(key, Entry())
            if found := json_answer_in(written, task.schema):
                _give(task, Verdict("answered", found[0]), verdicts)
            elif key in self._failed:
                _give(task, self._failed[key], verdicts)
            else:
                left.append(task)
        return left

    def _send(self, tasks: list[Task], verdicts: list[Verdict[Answer]]) -> None:
        unsent = set(tasks)
        for task, outcome in self.sender.send(tasks):
            unsent.remove(task)
            if outcome.fault is None:
                self._answered += 1
                self._cache.keep(task.key, Entry(outcome.written))
                _give(task, Verdict("answered", outcome.answer), verdicts)
                continue
            self._last_fault, self._failed[task.key] = outcome.cause, Verdict("failed", cause=outcome.cause)
            _give(task, self._failed[task.key], verdicts)
            if outcome.fault is not Fault.AWAY:
                self._cache.keep(task.key, Entry(failures=task.failures + 1))
        for task in unsent:
            if self.is_spent:
                _give(task, Verdict("waiting", cause=self.sender.stopped), verdicts)
            else:
                _give(task, Verdict("failed", cause=FAILED_BEFORE), verdicts)


def _give(task: Task, verdict: Verdict[Any], verdicts: list[Verdict[Answer]]) -> None:
    for place in task.places:
        verdicts[place] = verdict
