"""An upgrade finds deliveries, reports and tasks that the earlier release had queued, and finishes each once."""

import gzip
import json
from pathlib import Path

import pytest

from tests.releases.make import KEY
from tests.support.servers import wait_for
from tests.support.site import Site

SAMPLES = sorted(Path(__file__).parent.glob("*-queued.sqlite3.gz"))
DELIVERIES = """
import json
print(json.dumps({str(row.pk): [row.subject, row.text, row.payload] for row in Delivery.objects.all()}))
"""


@pytest.fixture(scope="module", params=SAMPLES, ids=lambda sample: sample.name.partition("-")[0])
def upgraded_once(request, tmp_path_factory):
    with Site(tmp_path_factory.mktemp("upgraded"), on_postgres=False) as site:
        site.write("data/kebivo.sqlite3", gzip.decompress(request.param.read_bytes()))
        site.env["KEBIVO_SECRET_KEY"] = KEY
        site.run("migrate")
        yield site


@pytest.fixture
def upgraded(upgraded_once, tmp_path):
    with Site(tmp_path, like=upgraded_once, on_postgres=False) as site:
        site.env["KEBIVO_SECRET_KEY"] = KEY
        yield site


def test_what_was_queued_is_sent_as_it_was_written_and_the_tasks_run(upgraded, web_server, mailbox):
    hook, queued = web_server(), json.loads(upgraded.python(DELIVERIES))
    upgraded.python(f"hook = Destination.objects.get(name='hook'); hook.url = {hook.url!r}; hook.save()")
    tasks = tuple(pk for (pk,) in upgraded.rows("SELECT id FROM django_q_ormq"))
    assert len(tasks) >= 3

    upgraded.serve(EMAIL_URL=mailbox.url)
    wait_for(lambda: len(hook.requests) + len(mailbox.messages) > len(queued), "the deliveries", timeout=120)
    wait_for(lambda: upgraded.rows("SELECT eval_gap FROM feedback_rejection") == [(1,)], "the queued detection")
    wait_for(lambda: not upgraded.count("django_q_ormq", f"id IN {tasks}"), "the queued tasks")
    upgraded.stop()

    posted = {request.json["delivery_id"]: request.json for request in hook.requests}
    mailed = {mail["X-Delivery-ID"]: mail for mail in mailbox.messages}
    assert (len(posted), len(mailed)) == (len(hook.requests), len(mailbox.messages))
    assert [mail["To"] for mail in mailed.values()] == ["hr-lead@example.com"] * 2
    for delivery_id, (subject, _, payload) in queued.items():
        if delivery_id in mailed:
            assert mailed[delivery_id]["Subject"] == subject
        else:
            assert posted[delivery_id] == {"schema_version": "1.0", "delivery_id": delivery_id, **payload}
    assert "Who is still waiting?" in [body.get("feedback", {}).get("question") for body in posted.values()]
    assert upgraded.python("print(Task.objects.filter(success=False).count())") == "0"
    assert "Traceback" not in upgraded.log


def test_erasure_finds_the_earlier_releases_deliveries(upgraded):
    def saying(*words):
        rows = json.loads(upgraded.python(DELIVERIES)).values()
        return [sum(word in str(row) for row in rows) for word in words]

    assert saying("zebra", "carry leave") == [2, 2]
    upgraded.run("erase", "--user-reference", "zebra-1")
    assert saying("zebra", "carry leave") == [0, 1]
