import pytest

from kebivo.core.database import prepare_database
from kebivo.core.models import Project, User
from kebivo.site import first_run
from tests.support.cast import PASSWORD


@pytest.fixture
def link(db):
    prepare_database()
    first_run.offer_first_token()
    return f"/welcome/{first_run.offer_welcome_code()}"


def test_the_link_creates_the_administrator_once(client, link):
    assert client.post(link, {"email": "Ops@Example.com", "password": PASSWORD}).url == "/admin/"
    assert client.get("/admin/").status_code == 200

    assert client.post(link, {"email": "second@example.com", "password": PASSWORD}).status_code == 404
    assert list(User.objects.values_list("email", "is_superuser")) == [("ops@example.com", True)]


def test_a_wrong_link_creates_nobody(client, link):
    assert client.post(f"{link}x", {"email": "ops@example.com", "password": PASSWORD}).status_code == 404
    assert not User.objects.exists()


def test_a_weak_password_leaves_the_link_usable(client, link):
    assert "too short" in client.post(link, {"email": "ops@example.com", "password": "abc"}).text
    assert client.get(link).status_code == 200


def test_a_member_from_the_set_up_file_keeps_their_teams(client, link, owner, hr):
    client.post(link, {"email": owner.email, "password": PASSWORD})

    assert hr.members.get().is_superuser


def test_the_administrator_can_ask_for_the_first_projects_mail(client, link, settings):
    settings.EMAIL_HOST = "127.0.0.1"
    client.post(link, {"email": "ops@example.com", "password": PASSWORD, "wants_mail": "on"})

    assert Project.objects.get().fallback_to.get().to == ["ops@example.com"]
