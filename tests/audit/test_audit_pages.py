import shutil

from django.utils import timezone

from audit.models import AuditRequest, Finding
from audit.on_request import WAITS_FOR_ITS_HOST, run_requested_audits
from audit.reporting.digest_notice import post_digest
from audit.triage import acknowledge_finding
from kebivo.core.jobs.leases import claim
from kebivo.core.links import console_path
from kebivo.core.models import Delivery
from knowledge.models import KnowledgeBase
from tests.support.audits import FRESH, NOW, message

LEAK = "Write to pat.jones@gmail.com."


def audit_now(client, handbook):
    return client.post(f"/admin/audit/run/now/{handbook.row.pk}/", follow=True)


def test_audit_now_queues_one_audit_for_two_clicks_and_another_later(handbook, owner, signed_in):
    handbook.write({"a.md": ""})
    client = signed_in(owner)
    assert "Audit now" in client.get("/admin/").text

    for runs in (1, 2):
        audit_now(client, handbook)
        assert "An audit has been asked for" in audit_now(client, handbook).text
        for _ in range(2):
            run_requested_audits()
        assert handbook.row.runs.count() == runs


def test_audit_now_is_for_those_who_own_something_and_may_act(handbook, owner, outsider, signed_in):
    owner.is_read_only = True
    owner.save()

    assert [audit_now(signed_in(user), handbook).status_code for user in (outsider, owner)] == [404, 403]
    assert not AuditRequest.objects.exists()


def test_a_request_waits_for_a_running_audit(handbook, owner, signed_in):
    audit_now(signed_in(owner), handbook)
    claim(f"audit:{handbook.row.pk}")

    run_requested_audits()

    assert (AuditRequest.objects.count(), handbook.row.runs.count()) == (1, 0)


def test_a_folder_that_is_gone_is_said_on_home_and_ends_a_request(handbook, owner, signed_in):
    shutil.rmtree(handbook.folder)
    client = signed_in(owner)
    assert "Its folder can't be found" in audit_now(client, handbook).text
    AuditRequest.objects.update(asked_at=timezone.now() - WAITS_FOR_ITS_HOST)

    run_requested_audits()

    assert "The audit could not run" in client.get("/admin/").text
    assert not AuditRequest.objects.exists()


def test_home_follows_an_acknowledgement(handbook, owner, signed_in):
    handbook.log(message(LEAK)).audit("rules")
    client = signed_in(owner)
    assert ">Needs action<" in client.get("/admin/").text

    acknowledge_finding(Finding.objects.get(), by=owner)

    assert ">Needs action<" not in client.get("/admin/").text


def test_whoever_has_the_digest_can_open_its_link_and_sees_only_its_lines(handbook, hr_mail, outsider, signed_in):
    handbook.row.digest_to.add(hr_mail)
    handbook.write({"salaries.md": ""}).audit()
    post_digest(handbook.row, now=NOW, key="digest", may_repeat=False)
    client, link = signed_in(outsider), Delivery.objects.get().url

    page = client.get(link).text

    assert "1 note with faulty details" in page
    assert not any(text in page for text in ("salaries", "Audit now"))
    assert [client.get(url).status_code for url in (link.partition("?")[0], f"{link}0")] == [404, 404]


def test_findings_are_searched_and_filtered_by_agent(handbook, owner, signed_in):
    handbook.log(message(LEAK, agent="sales"), message(LEAK, agent="sales-eu")).audit("rules")

    for query, agent in (("agent=sales", "sales"), ("q=sales-eu", "sales-eu")):
        rows = signed_in(owner).get(f"/admin/audit/finding/?{query}").context["cl"].result_list
        assert [row.where for row in rows] == [agent]


def test_a_runs_counts_open_its_own_knowledge_bases_findings(handbook, hr, owner, signed_in, tmp_path):
    row = KnowledgeBase.objects.create(name="other", path=str(tmp_path / "other"), team=hr)
    for each in (handbook, type(handbook)(tmp_path / "other", row)):
        each.write({"a.md": FRESH + "[[gone]]"}).audit()
    client, link = signed_in(owner), "/admin/audit/finding/?kind=broken_link&knowledge_base=other"

    assert link.replace("&", "&amp;") in client.get(console_path(row.runs.get())).text
    assert [each.knowledge_base for each in client.get(link).context["cl"].result_list] == [row]


def test_a_findings_pages_have_no_backticks(handbook, owner, signed_in):
    handbook.write({"a.md": "---\nupdated: 2020-01-01\n---\n"}).audit()
    client = signed_in(owner)

    pages = [
        "/admin/",
        "/admin/audit/finding/",
        *map(console_path, [*Finding.objects.all(), *handbook.row.notes.all()]),
    ]

    assert "“version” is missing" in client.get(pages[1]).text
    assert [word for url in pages for word in ("`version`", "`updated`") if word in client.get(url).text] == []


def test_noise_on_a_reply_says_that_later_replies_are_still_flagged(handbook, owner, signed_in):
    handbook.log(message(LEAK)).audit("rules")
    client, url = signed_in(owner), console_path(Finding.objects.get())

    assert "Noise hides only this one" in client.get(url).text
    assert "raised again" not in client.post(url, {"do": "noise"}, follow=True).text
