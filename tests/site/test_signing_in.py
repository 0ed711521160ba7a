import pytest
from django.conf import settings
from django.test import Client

from kebivo.site.accounts.login_throttle import FOR_AN_ACCOUNT
from tests.site.test_accounts import LINK, choose_password, guess
from tests.support.cast import PASSWORD

NEW = {"email": "new@example.com", "given_role": "owner", "is_active": "on"}


def edit(client, person, **fields):
    reply = client.post(f"/admin/core/user/{person.pk}/change/", {"email": person.email, **fields})
    assert reply.status_code == 302


def test_switching_someone_off_and_on_ends_their_sessions(administrator, owner, signed_in):
    theirs, admin = signed_in(owner), signed_in(administrator)
    edit(admin, owner, name="Renamed", is_active="on")
    assert theirs.get("/admin/").status_code == 200

    edit(admin, owner), edit(admin, owner, is_active="on")

    assert theirs.get("/admin/").status_code == 302
    theirs.post("/admin/login/", {"username": owner.email, "password": PASSWORD})
    assert theirs.get("/admin/").status_code == 200


def test_a_new_invitation_voids_the_earlier_ones(administrator, owner, signed_in):
    admin = signed_in(administrator)

    first, second = (LINK.search(admin.post(f"/admin/core/user/{owner.pk}/invite/").text)[0] for _ in range(2))

    assert (choose_password(first), choose_password(second)) == (False, True)


def test_a_person_added_from_a_pop_up_is_invited(administrator, signed_in, mailbox, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        reply = signed_in(administrator).post("/admin/core/user/add/", {**NEW, "_popup": "1"})

    assert "popup-response" in reply.text
    assert choose_password(LINK.search(mailbox.messages[0].get_content())[0])


@pytest.mark.django_db(transaction=True)
def test_without_mail_a_pop_up_says_how_to_invite(administrator, signed_in):
    admin = signed_in(administrator)

    admin.post("/admin/core/user/add/", {**NEW, "_popup": "1"})

    assert "The invitation was not mailed to new@example.com. Open their page" in admin.get("/admin/").text


def test_a_new_password_ends_a_lock_out(administrator, owner, signed_in):
    assert [guess(owner.email) for _ in range(FOR_AN_ACCOUNT + 1)][-1] == 429

    edit(signed_in(administrator), owner, is_active="on", new_password="another long password")

    assert guess(owner.email, "another long password") == 302


def test_a_duplicate_email_is_explained(administrator, owner, signed_in):
    page = signed_in(administrator).post("/admin/core/user/add/", {**NEW, "email": owner.email.upper()}).text

    assert "is already listed" in page
    assert "one_person_per_email" not in page


def test_signing_in_and_out_is_in_plain_words(owner, client):
    wrong = client.post("/admin/login/", {"username": owner.email, "password": "wrong"}).text
    home = client.post("/admin/login/", {"username": owner.email, "password": PASSWORD}, follow=True).text
    out = client.post("/admin/logout/", follow=True).text

    assert "match anyone who may sign in" in wrong
    assert "Sign out" in home
    assert "You have signed out." in out
    assert not [words for words in ("staff", "Log in", "Log out", "quality time") if words in wrong + home + out]


@pytest.mark.parametrize(
    ("cookie", "headers", "advice"),
    [
        ("x" * 32, {"Origin": "https://proxy.example"}, "KEBIVO_BASE_URL"),
        ("x" * 32, {}, "out of date"),
        (None, {}, "Allow cookies"),
    ],
)
def test_a_refused_form_says_what_to_do(db, cookie, headers, advice):
    client = Client(enforce_csrf_checks=True)
    if cookie:
        client.cookies[settings.CSRF_COOKIE_NAME] = cookie

    reply = client.post("/admin/login/", {"csrfmiddlewaretoken": "y" * 32}, headers=headers)

    assert reply.status_code == 403
    assert advice in reply.text
    assert "DEBUG" not in reply.text


@pytest.mark.parametrize(("wanted", "landed"), [("/admin/me/", "/admin/me/"), ("//other.example/", "/admin/")])
def test_signing_in_from_a_second_tab_goes_on(owner, wanted, landed):
    client = Client(enforce_csrf_checks=True)
    client.force_login(owner)

    assert client.post(f"/admin/login/?next={wanted}", {"csrfmiddlewaretoken": "y" * 32}).url == landed


def test_health_answers_a_load_balancer_and_nothing_else_does(db, client, settings):
    settings.SECURE_SSL_REDIRECT, settings.METRICS_TOKEN = True, "secret"
    settings.SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    headers = {"Host": "10.1.2.3:8000", "Authorization": "Bearer secret"}

    replies = [client.get(path, headers=headers) for path in ("/health/live", "/metrics", "/admin/login/")]

    assert [reply.status_code for reply in replies] == [200, 200, 400]
