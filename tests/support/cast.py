"""The people, teams and projects that most tests share."""

import ipaddress

import pytest
from django.test import Client

from kebivo.core.models import Project, Scope, Team, User
from kebivo.core.tokens import create_token

PASSWORD = "a long test password"


@pytest.fixture
def hr(db):
    return Team.objects.create(name="hr")


@pytest.fixture
def it(db):
    return Team.objects.create(name="it")


@pytest.fixture
def administrator(db):
    return User.objects.create_superuser("admin@example.com", PASSWORD)


@pytest.fixture
def owner(hr):
    user = User.objects.create_user("hr-lead@example.com", PASSWORD)
    hr.members.add(user)
    return user


@pytest.fixture
def outsider(it):
    """In a team, but not the one that owns anything."""
    user = User.objects.create_user("it-lead@example.com", PASSWORD)
    it.members.add(user)
    return user


@pytest.fixture
def project(hr):
    return Project.objects.create(name="support", fallback_team=hr)


@pytest.fixture
def other_project(db):
    return Project.objects.create(name="sales")


@pytest.fixture
def signed_in():
    """signed_in(user) is a client of the console."""

    def client_of(user):
        client = Client()
        client.force_login(user)
        return client

    return client_of


@pytest.fixture
def api(project):
    """api(scope, …) is a client with a token of those scopes, or of all."""

    def client_with(*scopes, project=project):
        _, secret = create_token(project, scopes=scopes or Scope.values)
        return Client(headers={"Authorization": f"Bearer {secret}"})

    return client_with


@pytest.fixture
def loopback_allowed(settings):
    settings.ALLOW_NETWORKS = [ipaddress.ip_network("127.0.0.0/8")]
