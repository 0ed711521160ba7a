"""Work that `shortcuts` times inside an installation, in turns with and without a shortcut."""

import itertools
import json
import os
import time

from feedback.gaps.grouping.reports import BATCH_SIZE, group_pending
from feedback.gaps.models import Report
from kebivo.core.models import Project
from knowledge.index import Index
from knowledge.models import KnowledgeBase, Note, NoteText
from tests.benchmarks._plain import without

_numbers = itertools.count()


def _cpu_seconds():
    spent = os.times()
    return time.process_time() + spent.children_user + spent.children_system


def grouping():
    """A full batch. Half of its reports join a group of the batch before, and the others open one."""
    project, start = Project.objects.get(), next(_numbers) * BATCH_SIZE // 2
    Report.objects.bulk_create(
        Report(project=project, question=f"What does rule {n} of the handbook say?", tags=["leave"])
        for n in range(start, start + BATCH_SIZE)
    )
    return group_pending


def indexing():
    """Reading and saving a whole folder for the first time."""
    Note.objects.all().delete()
    NoteText.objects.all().delete()
    return Index(KnowledgeBase.objects.get(), will_save=True).save


def measure(workload, shortcut, rounds):
    """Prints each round's seconds on the clock and on the CPU, with the shortcut and without."""
    prepare, results = globals()[workload], []
    prepare()()
    for number in range(rounds):
        turns = {}
        for off in ("", shortcut) if number % 2 else (shortcut, ""):
            work = prepare()
            with without(off):
                clock, cpu = time.perf_counter(), _cpu_seconds()
                work()
                turns[off] = (time.perf_counter() - clock, _cpu_seconds() - cpu)
        results.append(turns)
    print(json.dumps(results))
