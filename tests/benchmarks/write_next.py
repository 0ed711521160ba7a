"""Write next at 100,000 gaps beside 1,000, with topics, notes and askers, and what the worker does for it."""

from statistics import median

from tests.benchmarks._filling import databases, fill, in_site
from tests.benchmarks.intake import set_up
from tests.benchmarks.million import SESSIONS, page_time
from tests.support.site import Site

PAGES = {"Home": "/admin/", "the longer list": "/admin/write-next/"}
SORT = """
import random, time
from django.db import connection, transaction
from django.db.models import TextField
from django.db.models.functions import Cast, Right
from feedback.gaps.models import GapWork, Work
from feedback.topics.models import Topic
from feedback.write_next.priorities import store_priorities
from kebivo.core.bulk import update_rows
from knowledge.models import KnowledgeBase, Note

project, teams, chance = Project.objects.get(), list(Team.objects.all()), random.Random(1)
base, gaps = KnowledgeBase.objects.create(name="notes"), list(GapGroup.objects.only("pk"))
with transaction.atomic():
    notes = Note.objects.bulk_create(
        Note(knowledge_base=base, path=f"{n}.md", team=chance.choice(teams)) for n in range(len(gaps) // 20)
    )
    topics = Topic.objects.bulk_create(Topic(project=project) for _ in range(len(gaps) // 5))
    works = []
    for gap in gaps:
        n = int(len(topics) * chance.random() ** 2)  # a few topics are large, and most are small
        gap.topic = topics[n]
        works.append(GapWork(group=gap, kind=chance.choice(Work.values), note=notes[(n + chance.randrange(2)) // 5]))
    update_rows(gaps, ["topic"])
    GapWork.objects.bulk_create(works, batch_size=500)
    Report.objects.update(user_reference=Right(Cast("id", TextField()), 3))
start = time.perf_counter()
store_priorities()
print(f"{time.perf_counter() - start:.1f} s")
if connection.vendor == "postgresql":
    connection.cursor().execute("VACUUM ANALYZE")
"""


def run(scratch):
    for name, on_postgres in databases():
        sites = [Site(scratch / f"{name}-{size}", on_postgres=on_postgres) for size in range(2)]
        with sites[0], sites[1]:
            for site, size in zip(sites, (1_000, 100_000), strict=True):
                set_up(site, "--no-worker")
                fill(site, size, most_asked=500, is_skewed=True)
                yield f"{name}, the worker ranks {size:,} gaps in {in_site(site, SORT).strip()}"
            sessions = zip(("owner", "administrator"), *(site.python(SESSIONS).split() for site in sites), strict=True)
            for role, *own in sessions:
                for label, path in PAGES.items():
                    rounds = [[page_time(*pair, path) for pair in zip(sites, own, strict=True)] for _ in range(21)]
                    few, many = (median(each) * 1000 for each in zip(*rounds, strict=True))
                    yield f"{name}, {label}, {role}: {few:.0f} ms small, {many:.0f} ms ({many / few:.2f} times)"
