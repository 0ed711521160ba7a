import re

import pytest
import requests
from django.test import Client
from django.utils import timezone
from oidc_provider_mock import run_server_in_thread

from kebivo.core.models import Guess
from kebivo.site.accounts.login_throttle import FOR_AN_ACCOUNT, FROM_AN_ADDRESS, WINDOW
from tests.support.cast import PASSWORD
from tests.support.servers import wait_for

LINK = re.compile(r"/password/\w+/[\w-]+/")


def choose_password(link, password="another long password"):
    """Whether following the link ends signed in."""
    client = Client()
    page = client.get(link, follow=True).request["PATH_INFO"]
    client.post(page, {"new_password1": password, "new_password2": password})
    return client.get("/admin/").status_code == 200


def guess(email, password="wrong", **extra):
    return Client().post("/admin/login/", {"username": email, "password": password}, **extra).status_code


def test_an_invitation_is_mailed_and_shown_and_works_once(
    administrator, hr, signed_in, mailbox, django_capture_on_commit_callbacks
):
    fields = {"email": "new@example.com", "in_teams": hr.pk, "given_role": "read-only", "is_active": "on"}

    with django_capture_on_commit_callbacks(execute=True):
        shown = LINK.search(signed_in(administrator).post("/admin/core/user/add/", fields).text)[0]

    assert choose_password(LINK.search(mailbox.messages[0].get_content())[0])
    assert not choose_password(shown)
    assert hr.members.get().role == "read-only"


def test_a_copied_link_needs_no_mail_and_dies_with_the_account(administrator, owner, signed_in):
    link = LINK.search(signed_in(administrator).post(f"/admin/core/user/{owner.pk}/invite/").text)[0]

    owner.refresh_from_db()
    for is_active in (False, True):
        owner.is_active = is_active
        owner.save()
        assert not choose_password(link)
    assert choose_password(LINK.search(signed_in(administrator).post(f"/admin/core/user/{owner.pk}/invite/").text)[0])


def test_a_forgotten_password_is_reset_without_saying_who_is_known(owner, client, mailbox):
    replies = [client.post("/password/", {"email": email}) for email in ("nobody@example.com", owner.email.upper())]

    assert all("If that address is known" in reply.text for reply in replies)
    [mail] = wait_for(lambda: mailbox.messages)
    assert choose_password(LINK.search(mail.get_content())[0])
    assert guess(owner.email, "another long password") == 302


def test_guesses_at_an_account_are_throttled_for_a_while(owner, outsider):
    assert {guess(owner.email, REMOTE_ADDR=f"192.0.2.{n}") for n in range(FOR_AN_ACCOUNT)} == {200}

    assert (guess(owner.email.upper(), PASSWORD), guess(outsider.email, PASSWORD)) == (429, 302)
    Guess.objects.update(at=timezone.now() - WINDOW)
    assert guess(owner.email, PASSWORD) == 302


def test_guesses_from_one_address_are_throttled(db):
    assert [guess(f"{n}@example.com") for n in range(FROM_AN_ADDRESS + 1)][-2:] == [200, 429]


@pytest.fixture(scope="module")
def provider(module_site):
    with run_server_in_thread() as server:
        url = f"http://127.0.0.1:{server.server_port}"
        module_site.apply(teams=[{"name": "hr", "members": "hr@example.com"}])
        oidc = {"KEBIVO_OIDC_URL": url, "KEBIVO_OIDC_CLIENT_ID": "kebivo", "KEBIVO_OIDC_CLIENT_SECRET": "s"}
        module_site.serve("--no-worker", **oidc)
        yield url


@pytest.mark.parametrize(
    ("claims", "shown"),
    [
        ({"email": "HR@example.com", "email_verified": True}, "No open findings"),
        ({"email": "hr@example.com", "email_verified": False}, "confirm your email address"),
        ({"email": "stranger@example.com", "email_verified": True}, "Ask an administrator to add you"),
    ],
)
def test_single_sign_on_lands_listed_people_on_their_link(provider, module_site, claims, shown):
    requests.put(f"{provider}/users/someone", json=claims).raise_for_status()
    browser, wanted = requests.Session(), "/admin/audit/finding/"
    form = dict(
        re.findall(r'name="(csrfmiddlewaretoken|next)" value="(.*?)"', browser.get(module_site.url + wanted).text)
    )

    at_provider = browser.post(f"{module_site.url}/sso/company/login/", form)
    landed = browser.post(at_provider.url, {"sub": "someone"})

    assert at_provider.url.startswith(provider)
    assert shown in landed.text
