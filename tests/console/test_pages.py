import re

import pytest
from django.contrib import admin
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from feedback.gaps.models import GapGroup
from feedback.gaps.status import resolve_group
from kebivo.core.links import console_path
from kebivo.core.models import Delivery, Destination, Project, Team, User
from kebivo.core.tokens import find_token
from tests.support.audits import message
from tests.support.cast import PASSWORD

INBOX = "/admin/feedback/gapgroup/"
MARKUP = "<img src=x onerror=alert(1)>"


def lists():
    reverse("admin:index")
    return {model: f"/admin/{model._meta.app_label}/{model._meta.model_name}/" for model in admin.site._registry}


def test_the_inbox_shows_open_groups_most_asked_first(signed_in, owner, report):
    for question in ("rare", "common", "common"):
        report(question, tags=[question])
    resolve_group(report("fixed"), by=owner, note="")

    def shown(**query):
        return [group.question for group in signed_in(owner).get(INBOX, query).context["cl"].result_list]

    assert shown() == ["common", "rare"]
    assert shown(status="resolved") == ["fixed"]
    assert shown(tag="rare") == shown(q="RAR") == ["rare"]


def test_an_owner_resolves_and_a_second_press_keeps_its_note(signed_in, owner, report):
    page, client = console_path(report()), signed_in(owner)

    assert "Added to leave.md" in client.post(page, {"do": "resolve", "note": "Added to leave.md"}, follow=True).text
    late = client.post(page, {"do": "dismiss", "note": "My own words"})

    assert (late.status_code, GapGroup.objects.get().status) == (409, "resolved")
    assert "My own words" in late.text


def test_bulk_actions_change_only_what_the_person_owns(signed_in, owner, report, other_project):
    groups = [report("mine"), report("theirs", project=other_project)]

    signed_in(owner).post(INBOX, {"action": "dismiss", "_selected_action": [group.pk for group in groups]})

    assert dict(GapGroup.objects.values_list("question", "status")) == {"mine": "dismissed", "theirs": "open"}


def test_markup_shows_as_text_on_every_page(signed_in, administrator, report, hr_mail, project, handbook, reject):
    reject(rejection_reason=f'"{MARKUP}"', rejected_output={MARKUP: MARKUP}, gate_id=MARKUP, rejected_by=MARKUP)
    handbook.write({f"{MARKUP}.md": f"---\ntitle: {MARKUP}\n{MARKUP}: x\n---\n[[{MARKUP}x]]"})
    handbook.log(message(f"{MARKUP} /srv/x/y.txt", agent=MARKUP, id=MARKUP)).audit("notes,rules")
    texts = dict.fromkeys(["correction", "context", "previous_answer", "agent_id", "source_reference"], MARKUP)
    group = report(MARKUP, event_type="knowledge_correction", metadata={MARKUP: [MARKUP]}, **texts)
    resolve_group(group, by=administrator, note=MARKUP)
    for model in (Project, Team, User, Destination):
        model.objects.update(name=MARKUP)
    project.rules.create(name=MARKUP)
    client = signed_in(administrator)
    client.post(console_path(report(MARKUP)), {"do": "claim", "note": MARKUP})
    assert MARKUP not in client.get("/admin/").text + client.get("/admin/progress/").text

    for model, url in lists().items():
        for page in [url, *map(console_path, model.objects.all())]:
            reply = client.get(page)
            assert reply.status_code == 200, page
            assert MARKUP not in reply.text, page
    assert "Submitted correction (unverified)" in client.get(console_path(group)).text


def test_lists_take_a_fixed_number_of_queries(signed_in, administrator, report, hr_mail, project, hr, handbook, reject):
    client = signed_in(administrator)

    def queries(numbers):
        for n in numbers:
            report(str(n), tags=[str(n)])
            reject()
            handbook.write({f"{n}.md": f"[[gone {n}]]"}).audit()
            project.rules.create(name=str(n), tags=["x"], team=hr).to.add(hr_mail)
        with CaptureQueriesContext(connection) as captured:
            for url in ["/admin/", "/admin/progress/", *lists().values()]:
                client.get(url)
        return len(captured)

    assert queries(range(2)) == queries(range(2, 12))


def test_django_qs_pages_are_gone(signed_in, administrator):
    assert signed_in(administrator).get("/admin/django_q/schedule/").status_code == 404


def test_a_token_is_shown_once_and_can_be_revoked(signed_in, administrator, project):
    client = signed_in(administrator)

    reply = client.post("/admin/core/token/add/", {"project": project.pk, "scopes": ["feedback:gap"], "days": 30})

    secret = re.search(r"kbv_[\w-]{40,}", reply.text)[0]
    assert "mcpServers" in reply.text
    assert "no-store" in reply["Cache-Control"]
    page = console_path(find_token(secret))
    assert secret not in client.get(page).text
    client.post(page, {"do": "revoke"})
    assert find_token(secret) is None


def test_a_destinations_secrets_are_shown_once_and_kept(signed_in, administrator, web_server, loopback_allowed):
    client, server = signed_in(administrator), web_server()
    fields = {"name": "hook", "type": "webhook", "is_active": "on"}
    assert "It needs a url" in client.post("/admin/core/destination/add/", fields).text

    shown = client.post("/admin/core/destination/add/", {**fields, "url": server.url}).text
    destination = Destination.objects.get()
    client.post(console_path(destination), fields)
    page = client.post(f"/admin/core/destination/{destination.pk}/test/", follow=True).text

    assert Destination.objects.get().secret in shown
    assert "The test was sent" in page
    assert destination.secret not in page
    assert server.url not in page
    assert server.requests[0].json["test"] is True
    client.post(f"/admin/core/destination/{destination.pk}/delete/", {"post": "yes"})
    assert not Delivery.objects.exists()


@pytest.mark.parametrize(("tags", "shown"), [("Annual Leave", "people"), ("vpn", "fallback applies")])
def test_who_would_get_these_tags(signed_in, administrator, project, tags, shown):
    project.rules.create(name="people", tags=["annual-leave"])
    query = {"project": project.pk, "tags": tags, "event_type": "knowledge_gap"}

    assert shown in signed_in(administrator).get("/admin/feedback/rule/try/", query).text.partition("k-title")[2]


def test_an_administrator_adds_a_person_who_can_sign_in(signed_in, administrator, client, hr):
    fields = {"email": "New@Example.com", "new_password": PASSWORD, "in_teams": [hr.pk], "is_active": "on"}

    signed_in(administrator).post("/admin/core/user/add/", fields)

    assert client.login(username="NEW@example.com", password=PASSWORD)
    assert hr.members.get().email == "new@example.com"
