from datetime import timedelta

import pytest
from django.apps import apps
from django.core.management import call_command
from django.utils import timezone

from audit.conversations.ingest import record_activity
from audit.fixes.asking import ask_again
from audit.fixes.recording import record_fix
from audit.models import Finding
from audit.triage import acknowledge_finding
from feedback.gaps.merging import merge_groups, split_group
from feedback.gaps.models import GapGroup, Report
from feedback.gaps.status import resolve_group
from feedback.reviews.models import Rejection
from feedback.reviews.rejections import set_status
from kebivo.core.models import Agent, Delivery, User
from kebivo.core.notifications.personal import mail_people
from kebivo.site.backups.tables import tables
from kebivo.site.erasure import erase
from kebivo.site.retention import drop_old_text
from knowledge.models import ProjectLink
from tests.support.audits import message
from tests.support.site import Site

WHO = {"user_reference": "zebra-1", "conversation_id": "zebra-chat"}


def tables_with(word):
    return {name for name, model in tables(apps).items() if word in repr(list(model._base_manager.values())).lower()}


@pytest.fixture
def said(report, hr_mail, owner, handbook, project, pipeline, api, web_server, loopback_allowed):
    """One user's words, marked "zebra", in every place that copies them."""
    ProjectLink.objects.create(project=project, knowledge_base=handbook.row)
    pipeline.to.add(hr_mail)
    texts = {"context": "zebra", "previous_answer": "zebra", "metadata": {"zebra": 1}}
    group, shared = report("Is my zebra insured?", **WHO, **texts), report("Shared?", **WHO)
    report("shared", user_reference="other")
    merge_groups(report("And a zebra foal?", conversation_id="zebra-chat"), into=shared, by=owner)
    merge_groups(report("Other words"), into=group, by=owner)
    split_group(group, [group.fingerprints.get(question="Other words").pk], by=owner)
    echo = web_server(lambda request: (200, {"text": request.json["question"]}))
    agent = Agent.objects.create(name="a", endpoint_type="http", url=echo.url, reply="text")
    ask_again(group, agent), resolve_group(group, by=owner, note="")
    record_fix(group, by=owner, note="", must_contain=["yes"], agent=agent, is_nightly=True)
    events = [
        {**message(f"The zebra revenue yesterday was ${n}00, in /srv/a/b.txt", session="zebra-chat", agent=str(n))}
        | {"time": timezone.now().timestamp() - 5}
        for n in (1, 2)
    ]
    record_activity(handbook.row, events)
    handbook.write({"a.md": "x"}).audit("rules,drift,behaviour", now=timezone.now())
    client = api()
    run = {"pipeline": pipeline.name, "input": {"zebra": 1}, "output": {"text": "zebra"}, "thread_id": "zebra-chat"}
    run = client.post("/api/v1/runs", run, "application/json", headers={"Idempotency-Key": "1"}).json()
    no = {"gate_id": "g", "producing_node_id": "n", "rejection_reason": "No zebra"}
    client.post(f"/api/v1/runs/{run['id']}/feedback", no, "application/json", headers={"Idempotency-Key": "2"})
    Report.objects.create(project=project, question="A waiting zebra", **WHO)
    assert len(tables_with("zebra")) >= 15


@pytest.mark.parametrize("option", ["--user-reference=zebra-1", "--conversation=zebra-chat"])
def test_erasure_leaves_no_trace_and_keeps_counts_and_other_peoples_words(said, option, administrator, signed_in):
    counts = sorted(GapGroup.objects.values_list("pk", "occurrence_count"))
    call_command("erase", option, "--dry-run")
    assert len(tables_with("zebra")) >= 15

    call_command("erase", option)

    assert tables_with("zebra") == set()
    assert sorted(GapGroup.objects.values_list("pk", "occurrence_count")) == counts
    assert set(GapGroup.objects.values_list("question", flat=True)) == {"shared", "Other words", "(text removed)"}
    pages = [f"/admin/{item._meta.app_label}/{item._meta.model_name}/{item.pk}/change/" for item in everything_shown()]
    assert {signed_in(administrator).get(page, follow=True).status_code for page in pages} == {200}


def everything_shown():
    return [item for model in (GapGroup, Rejection, Finding, Delivery) for item in model.objects.all()]


def test_a_wrong_data_folder_is_never_taken_for_an_erasure(tmp_path):

    def refusal():
        return site.run("erase", "--user-reference", "u1", status=1).stderr

    with Site(tmp_path) as site:
        assert f"no data here (data folder: {site.data})" in refusal()
        assert not site.data.exists()
        site.run("create_token", "p", "--scope=gaps:read", status=1)
        assert "no data here" in refusal()
        site.apply(projects=[{"name": "p"}])
        assert "Nothing that is stored here" in site.run("erase", "--user-reference", "u1").stderr


def test_erased_text_is_gone_from_the_files_too(site):
    site.apply(projects=[{"name": "p"}])
    site.run("import_reports", "p", site.write("q.csv", "question,user_reference\nMy zebra?,u1\nA horse?,u2\n"))

    assert site.run("erase", "--user-reference", "u1").stdout.startswith("Erased 1 report,")

    assert [each["question"] for each in site.reports("p")] == ["(text removed)", "A horse?"]
    assert not any(b"zebra" in file.read_bytes() for file in site.data.iterdir())


def test_retention_is_off_by_default_then_drops_old_text_and_keeps_counts(
    report, reject, handbook, hr_mail, owner, settings, monkeypatch
):
    resolve_group(report("Old zebra?", context="zebra"), by=owner, note="Our own note")
    report("Still open?", context="zebra"), reject(rejection_reason="Still waiting")
    set_status(reject({"zebra": 1}, rejection_reason="zebra"), "dismissed", by="a test", why="zebra")
    handbook.log(message("A zebra in /srv/a/b.txt")).audit("rules")
    acknowledge_finding(Finding.objects.get(), by=owner)
    Delivery.objects.update(status="sent")
    later = timezone.now() + timedelta(days=31)
    monkeypatch.setattr(timezone, "now", lambda: later)
    report("Recent?", context="Kept", created_at=later)

    drop_old_text()
    assert len(tables_with("zebra")) == 8
    settings.KEEP_DAYS = dict.fromkeys(settings.KEEP_DAYS, 30)
    drop_old_text()

    assert tables_with("zebra") == set()
    assert all(map(tables_with, ("still open?", "still waiting", "kept", "our own note")))
    again = report("old zebra", created_at=later)
    assert (again.question, again.occurrence_count, again.status) == ("old zebra", 2, "open")


def test_erasure_reaches_the_mail_that_quoted_a_finding(handbook, owner, settings):
    long_ago, settings.EMAIL_HOST = timezone.now() - timedelta(days=3), "localhost"
    User.objects.update(mail=User.Mail.DAILY, last_login=long_ago, told_until=long_ago)
    handbook.log(message("It is in /srv/a/zebra.txt", session="c1")).audit("rules")
    Finding.objects.update(waiting_since=timezone.now() - timedelta(hours=1))
    mail_people()
    assert "zebra" in Delivery.objects.get(kind="personal").text

    erase(conversation="c1")

    assert tables_with("zebra") == set()
