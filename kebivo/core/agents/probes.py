"""Tells an agent's real work from what it did because Kebivo was testing it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.utils import timezone

from kebivo.core.models import Probe
from kebivo.nlp.normalisation import normalise

CONVERSATION_PREFIX = "kebivo-test-"
GRACE = timedelta(seconds=5)
"""An agent may log or report just after it has replied."""
KEPT_FOR = timedelta(days=30)
UNNAMED = ""
"""A report that names no agent may be from any that was being asked that question."""


@contextmanager
def probing(questions: Iterable[tuple[str, str]], *, at_most: timedelta) -> Iterator[None]:
    """Takes pairs of an agent's name and a question. `at_most` ends the window if this process dies."""
    now = timezone.now()
    Probe.objects.filter(ends_at__lt=now - KEPT_FOR).delete()
    rows = Probe.objects.bulk_create(
        Probe(agent=agent, question=normalise(question), started_at=now, ends_at=now + at_most + GRACE)
        for agent, question in set(questions)
    )
    try:
        yield
    finally:
        Probe.objects.filter(pk__in=[row.pk for row in rows]).update(ends_at=timezone.now() + GRACE)


class Probes:
    def __init__(self, rows: Iterable[Probe]) -> None:
        self._windows: dict[str, dict[tuple[float, float], set[str]]] = defaultdict(lambda: defaultdict(set))
        for row in rows:
            # Some logs keep whole seconds only.
            window = (math.floor(row.started_at.timestamp()), row.ends_at.timestamp())
            for agent in (row.agent, UNNAMED):
                self._windows[agent][window].add(normalise(row.question))

    @classmethod
    def since(cls, moment: datetime) -> "Probes":
        return cls(Probe.objects.filter(ends_at__gte=moment))

    def covers(self, conversation: str, agent: str, question: str, time: float) -> bool:
        if conversation.startswith(CONVERSATION_PREFIX):
            return True
        windows = self._windows.get(agent, {})
        return any(start <= time <= end and normalise(question) in asked for (start, end), asked in windows.items())
