import json
import logging
import sys

import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

from feedback.gaps.models import Report
from kebivo import logs
from kebivo.core.jobs import heartbeat
from kebivo.core.models import Delivery
from kebivo.core.notifications.sending import try_delivery
from tests.support.mcp_client import with_mcp_client
from tests.support.site import Site


def test_logs_are_json_with_request_ids_and_no_report_text(site):
    site.apply(projects=[{"name": "p"}])
    headers = {"Authorization": f"Bearer {site.token('p', 'feedback:gap')}"}
    site.serve("--no-worker")

    gap = {"event_type": "knowledge_gap", "question": "zebra"}
    replies = [
        requests.post(f"{site.url}/api/v1/feedback?zebra", json=body, headers=headers) for body in (gap, ["zebra"])
    ]
    with_mcp_client(
        f"{site.url}/mcp", headers, lambda client: client.call_tool("report_knowledge_gap", {"question": "zebra"})
    )
    requests.get(f"{site.url}/password/MQ/zebra/")

    entries = {(entry := json.loads(line))["request_id"]: entry for line in site.log.splitlines() if line[:2] == '{"'}
    assert [entries[reply.headers["X-Request-ID"]]["status"] for reply in replies] == [202, 422]
    assert {"/mcp", "/api/v1/feedback"} < {entry["route"] for entry in entries.values()}
    assert "zebra" not in site.log


@pytest.mark.parametrize("formatter", [logs.Json(), logs.Text()])
def test_a_logged_exception_shows_its_place_and_not_its_message(formatter):
    question = "zebra"
    try:
        raise ValueError(question)
    except ValueError:
        line = formatter.format(logging.LogRecord("x", logging.ERROR, "", 0, "At /welcome/zebra", (), sys.exc_info()))

    assert ("ValueError" in line, "test_operations.py" in line, "zebra" in line) == (True, True, False)


def test_metrics_need_their_token(client, settings, project, report, hr_mail, handbook):
    assert client.get("/metrics").status_code == 404
    settings.METRICS_TOKEN = "s3cret"
    assert client.get("/metrics", headers={"Authorization": "Bearer wrong"}).status_code == 401
    report(), handbook.write({"a.md": "x"}).audit(), heartbeat.beat("audits")
    Report.objects.create(project=project, question="Waiting", created_at="2020-01-01T00:00Z")

    text = client.get("/metrics", headers={"Authorization": "Bearer s3cret"}).text

    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    values = {(each.name.removeprefix("kebivo_"), *each.labels.values()): each.value for each in samples}
    assert values["queue_age_seconds", "reports"] > 1e8
    assert values["last_audit_timestamp_seconds", "handbook"] > 1e9
    assert (values["worker_alive", "audits"], values["worker_alive", "kebivo"]) == (1, 0)
    assert values["deliveries", "pending"] == values["last_audit_red_lines", "handbook"] == 1


def test_a_mail_outage_shows_in_the_metrics_and_the_log(client, settings, report, hr_mail, caplog):
    def failing():
        lines = client.get("/metrics", headers={"Authorization": "Bearer s3cret"}).text.splitlines()
        return next(line for line in lines if line.startswith("kebivo_deliveries_failing "))

    settings.METRICS_TOKEN, settings.EMAIL_HOST = "s3cret", ""
    report()
    assert failing().endswith(" 0.0")

    try_delivery(Delivery.objects.get())

    assert failing().endswith(" 1.0")
    assert f"to destination {hr_mail.pk} failed." in caplog.text


def test_changepassword_takes_an_address_in_any_case_and_names_a_wrong_folder(tmp_path):
    def change(status):
        typed = "a long new password\n" * 2
        return site.run("changepassword", "Ana@Example.com", input=typed, start_new_session=True, status=status)

    with Site(tmp_path) as site:
        assert f"no data here (data folder: {site.data})" in change(status=1).stderr
        site.apply(teams=[{"name": "hr", "members": ["ana@example.com"]}])

        change(status=0)

        assert site.python("print(User.objects.get().check_password('a long new password'))") == "True"


def test_the_console_warns_until_every_cluster_has_a_worker(owner, signed_in):
    for cluster in heartbeat.cluster_names():
        assert "No worker is running" in signed_in(owner).get("/admin/feedback/gapgroup/").text
        heartbeat.beat(cluster)

    page = signed_in(owner).get("/admin/")
    assert "No worker" not in page.text
    assert "script-src 'self' 'unsafe-eval';" in page["Content-Security-Policy"]


def test_behind_https_the_deploy_check_is_clean_and_plain_http_is_redirected(site):
    site.env["KEBIVO_BASE_URL"] = "https://kebivo.example.com"

    assert "no issues (0 silenced)" in site.run("check", "--deploy", "--fail-level", "WARNING").stdout

    url = f"{site.serve('--no-worker').url}/admin/login/"
    assert "max-age" in requests.get(url).headers["Strict-Transport-Security"]
    plain = requests.get(url, headers={"X-Forwarded-Proto": "http"}, allow_redirects=False)
    assert plain.headers["Location"] == "https://kebivo.example.com/admin/login/"
