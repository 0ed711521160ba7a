import re
from copy import deepcopy
from datetime import timedelta

import pytest
from django.contrib.messages import get_messages
from django.db import transaction
from django.db.models import F

from audit.models import MessageRule
from kebivo.console import sending_once
from kebivo.console.models import SentForm
from kebivo.core.links import console_path
from kebivo.core.models import Destination, Project, Team, Token
from kebivo.core.tokens import find_token
from tests.console.test_outsider import console_urls, everything, stored_models, undo  # noqa: F401
from tests.support.browser import sign_in
from tests.support.cast import PASSWORD
from tests.support.forms import forms_in, forms_on
from tests.support.threads import at_once

NEW_TOKEN = "/admin/core/token/add/"
SECRET = re.compile(r"kbv_[\w-]{40,}")
TYPED = {
    "name": "typed",
    "note": "Typed words",
    "text": "falcon",
    "email": "typed@example.com",
    "to": "typed@example.com",
    "value": "typed",
    "day": "2999-01-01",
}


def fields_of(client, url, /, **typed):
    return {**forms_on(client.get(url))[0].fields, **typed}


def comment_fields(client, group, note="Looking into it"):
    form = next(form for form in forms_on(client.get(console_path(group))) if {"do": "comment"} in form.buttons)
    return {**form.fields, "do": "comment", "note": note}


def comments(group):
    return list(group.history.filter(what="Comment").values_list("text", flat=True))


def said(reply):
    return [(message.level_tag, str(message)) for message in get_messages(reply.wsgi_request)]


def ways_to_send(form):
    """Each button and each bulk action, with something typed and chosen where the form needs it."""
    fields = {name: TYPED.get(name, values) if values == [""] else values for name, values in form.fields.items()}
    fields |= {name: values[:1] for name, values in form.options.items() if name not in fields}
    if "type" in form.options:
        fields["type"] = "email"
    buttons = [button for button in form.buttons if not {"_addanother", "_continue"} & set(button)]
    if "action" in form.options:
        return [{**fields, **buttons[0], "action": action} for action in form.options["action"]]
    return [{**fields, **button} for button in buttons or [{}]]


def send_twice(client, url, fields, ended):
    """Then does the same with any form that the reply brings: Undo, or the inputs of a bulk action."""
    with transaction.atomic():
        cookies = deepcopy(client.cookies)
        first = client.post(url, fields)
        after_one, first_said = everything(), said(first)
        client.cookies = deepcopy(cookies)  # as when the browser dropped the first reply
        second = client.post(url, fields)

        assert everything() == after_one, (url, fields)
        assert (second.status_code, second.get("Location")) == (first.status_code, first.get("Location")), url
        if first.status_code == 302:
            assert said(second) == first_said, (url, fields)
            ended.add(first.wsgi_request.resolver_match.url_name)
            following = forms_in("".join(text for _, text in first_said), url)
            client.cookies.pop("messages", None)  # as showing them would
        elif "data-copy" in first.text:
            assert second.text == first.text, url
            ended.add(first.wsgi_request.resolver_match.url_name)
            following = []
        else:
            following = [form for form in forms_on(second) if {"asked": "1"} in form.buttons and "asked" not in fields]
        for form in following:
            send_twice(client, form.url, ways_to_send(form)[0], ended)
        client.cookies = cookies
        transaction.set_rollback(True)


PARTS = {
    "/admin/feedback/": {
        "feedback_gapgroup_change",
        "feedback_gapgroup_changelist",
        "feedback_rejection_change",
        "undo",
    },
    "/admin/audit/": {"audit_finding_change", *(f"audit_messagerule_{end}" for end in ("add", "change", "delete"))},
    "/admin/core/": {"core_token_add", "core_user_invite", "core_destination_test", "core_team_delete"},
    "/admin/": {"me"},
}
"""Each page is in the first part that it starts with. A part names forms that must get through, or it proves little."""


@pytest.mark.parametrize("part", PARTS)
def test_every_form_of_the_console_can_be_sent_twice(undo, it, administrator, signed_in, part):  # noqa: F811
    client, ended, tried = signed_in(administrator), set(), set()
    own = f"/admin/core/user/{administrator.pk}/"  # its form can sign them out, and ids decide whose page comes first
    urls = [url for url in console_urls(undo) if next(filter(url.startswith, PARTS)) == part and own not in url]

    for url in sorted(url for url in urls if not url.endswith(("/autocomplete/", "/export/", "/history/"))):
        page = client.get(url)
        if page.status_code != 200:
            continue
        for form in forms_on(page):
            assert form.fields.get("_ticket"), f"A form on {url} has no {{% csrf_token %}}."
            for fields in ways_to_send(form):
                button = (
                    re.sub(r"/(\d+|[\da-f-]{36})/", "/", form.url),
                    str([fields.get(n) for n in ("do", "action", "mail", "_try")]),
                )
                if button not in tried:
                    tried.add(button)
                    send_twice(client, form.url, fields, ended)

    assert ended >= PARTS[part]


@pytest.mark.django_db(transaction=True)
def test_sends_that_race_make_one_token_and_each_shows_it(signed_in, administrator, project):
    clients = [signed_in(administrator) for _ in range(4)]
    fields = fields_of(clients[0], NEW_TOKEN, project=project.pk)

    replies = at_once(*(lambda client=client: client.post(NEW_TOKEN, fields) for client in clients))

    [secret] = {SECRET.search(reply.text)[0] for reply in replies}
    assert find_token(secret) == Token.objects.get()
    assert all("no-store" in reply["Cache-Control"] for reply in replies)
    assert secret not in repr([list(model._base_manager.values()) for model in stored_models()])


@pytest.mark.django_db(transaction=True)
def test_resolves_that_race_all_say_resolved(signed_in, owner, report):
    group, clients = report(), [signed_in(owner) for _ in range(4)]
    fields = {**comment_fields(clients[0], group), "do": "resolve"}

    replies = at_once(*(lambda client=client: client.post(console_path(group), fields) for client in clients))

    assert [[level for level, _ in said(reply)] for reply in replies] == [["success"]] * 4
    assert group.history.filter(text="Looking into it").count() == 1


def test_a_secret_is_not_shown_again_later(signed_in, administrator, project):
    client = signed_in(administrator)
    fields = fields_of(client, NEW_TOKEN, project=project.pk)
    client.post(NEW_TOKEN, fields)
    SentForm.objects.update(answered_at=F("answered_at") - timedelta(seconds=31))

    late = client.post(NEW_TOKEN, fields, follow=True).text

    assert not SECRET.search(late)
    assert "You had sent this already" in late
    assert Token.objects.count() == 1
    sending_once.drop_old_sends()
    assert SentForm.objects.get().reply == ""
    SentForm.objects.update(sent_at=F("sent_at") - timedelta(days=2))
    sending_once.drop_old_sends()
    assert not SentForm.objects.exists()


def test_a_new_webhook_sent_twice_shows_its_one_secret(signed_in, administrator, web_server, loopback_allowed):
    client, url = signed_in(administrator), "/admin/core/destination/add/"
    fields = fields_of(client, url, name="hook", type="webhook", url=web_server().url)

    client.post(url, fields)
    second = client.post(url, fields)

    assert Destination.objects.get().secret in second.text


def test_a_pop_up_sent_twice_still_closes(signed_in, administrator):
    client, url = signed_in(administrator), "/admin/core/team/add/?_popup=1"
    fields = fields_of(client, url, name="legal")

    assert client.post(url, fields).text == client.post(url, fields).text
    assert Team.objects.get().name == "legal"


def test_a_message_shows_once_where_the_browser_kept_the_first_cookie(signed_in, owner, report):
    client, group = signed_in(owner), report()
    fields = comment_fields(client, group)

    client.post(console_path(group), fields)

    assert client.post(console_path(group), fields, follow=True).text.count("Your comment is added.") == 1


def test_other_text_from_the_same_page_is_a_new_send(signed_in, owner, report):
    client, group = signed_in(owner), report()
    fields = comment_fields(client, group, "One")

    for note in ("One", "Two"):
        client.post(console_path(group), {**fields, "note": note}, follow=True)
    stale = client.post(console_path(group), fields, follow=True).text
    client.post(console_path(group), comment_fields(client, group, "One"))

    assert comments(group) == ["One", "Two", "One"]
    assert "You had sent this already" in stale
    assert "Your comment is added." not in stale


def test_a_post_with_no_ticket_works_every_time(signed_in, owner, report):
    client, group = signed_in(owner), report()

    for _ in range(2):
        client.post(console_path(group), {"do": "comment", "note": "Again"})

    assert comments(group) == ["Again", "Again"]


def test_a_refused_form_can_be_sent_again(signed_in, administrator, project):
    client = signed_in(administrator)
    fields = fields_of(client, NEW_TOKEN, project=project.pk)
    Project.objects.update(is_active=False)
    assert "Enable it first" in client.post(NEW_TOKEN, fields).text
    Project.objects.update(is_active=True)

    assert find_token(SECRET.search(client.post(NEW_TOKEN, fields).text)[0])


def test_a_send_whose_twin_never_finishes_says_so(signed_in, owner, report, monkeypatch):
    client, group = signed_in(owner), report()
    fields = comment_fields(client, group)
    client.post(console_path(group), fields, follow=True)
    SentForm.objects.update(answered_at=None)  # as a server that was killed leaves it
    monkeypatch.setattr(sending_once, "SECONDS_TO_WAIT", 0)

    assert "Look again in a minute" in client.post(console_path(group), fields, follow=True).text
    assert len(comments(group)) == 1


def test_a_double_click_in_a_browser(page, live_server, administrator, project):
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    page.goto(live_server.url + NEW_TOKEN)
    sign_in(page, administrator.email, PASSWORD)

    def click_twice():
        """The first send reaches the server, and the second click comes before its reply reaches the browser."""
        page.evaluate("""() => {
            const button = document.querySelector("[name=_save]");
            button.click();
            setTimeout(() => button.click(), 250);
        }""")

    network = page.context.new_cdp_session(page)
    slow = {"offline": False, "latency": 800, "downloadThroughput": -1, "uploadThroughput": -1}
    page.select_option("[name=project]", str(project.pk))
    network.send("Network.enable")
    network.send("Network.emulateNetworkConditions", slow)
    click_twice()
    secret = page.inner_text("#secret-1")
    network.send("Network.emulateNetworkConditions", {**slow, "latency": 0})
    page.wait_for_load_state()
    page.reload()

    assert posts.count(live_server.url + NEW_TOKEN) == 2
    assert find_token(secret) == Token.objects.get()
    assert secret not in page.content()

    page.goto(live_server.url + "/admin/audit/messagerule/add/")
    page.fill("[name=name]", "Code names")
    page.fill("[name=text]", "falcon")
    page.dblclick("[name=_save]")
    page.wait_for_selector(".k-messages li")
    assert MessageRule.objects.count() == 1
