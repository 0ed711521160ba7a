"""The first page of Rejections at 100,000 records, beside its time at 1,000."""

import json

from tests.support.site import Site

MEASURE = """
import json, statistics, time
from django.test import Client
from kebivo.core.tokens import create_token

project, pipelines = Project.objects.get(), list(Pipeline.objects.all())
runs = [each.runs.create(project=project, input={}) for each in pipelines]
(owner := Client(headers={"Host": "localhost"})).force_login(User.objects.get())
_, token = create_token(project, scopes=["reviews:read"])
api = Client(headers={"Host": "localhost", "Authorization": "Bearer " + token})

def timed(client, url):
    times = []
    for _ in range(31):
        start = time.perf_counter()
        assert client.get(url).status_code == 200
        times.append(time.perf_counter() - start)
    return statistics.median(times)

figures = []
for total in (1_000, 100_000):
    Rejection.objects.bulk_create(
        (
            Rejection(
                project=project, pipeline=pipelines[n % 3], run=runs[n % 3], handler="human",
                rejection_reason="No. " * 20, rejected_output={"text": "word " * 100},
                status="resolved" if n % 4 else "pending", needs_person=not n % 4,
            )
            for n in range(Rejection.objects.count(), total)
        ),
        batch_size=2_000,
    )
    connection.cursor().execute("VACUUM ANALYZE" if connection.vendor == "postgresql" else "SELECT 1")
    figures.append([timed(owner, "/admin/feedback/rejection/"), timed(api, "/api/v1/feedback/inbox")])
print(json.dumps(figures))
"""


def run(scratch):
    with Site(scratch) as site:
        pipelines = [{"name": name, "project": "p", "team": "t"} for name in "abc"]
        site.apply(teams=[{"name": "t", "members": "o@example.com"}], projects=[{"name": "p"}], pipelines=pipelines)
        small, large = json.loads(site.python(f"from django.db import connection\nexec({MEASURE!r}, dict(locals()))"))
    for label, few, many in zip(("console", "API"), small, large, strict=True):
        yield f"{label}: {few * 1000:.0f} ms at 1,000, {many * 1000:.0f} ms at 100,000 ({many / few:.2f} times)"
