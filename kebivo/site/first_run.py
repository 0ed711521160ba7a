"""What a new installation needs: an administrator, a project and a token."""

import secrets

from django.db import transaction

from kebivo.core.models import Destination, Installation, Project, Scope, Token, User
from kebivo.core.secrets import keyed_digest
from kebivo.core.tokens import create_token
from kebivo.lib.errors import Conflict

FIRST_PROJECT = "default"


def has_administrator() -> bool:
    return User.objects.filter(is_superuser=True, is_active=True).exists()


@transaction.atomic
def offer_first_token() -> tuple[Project, str] | None:
    """A gap-only token, on the first run of an installation that has no token yet."""
    if Installation.objects.select_for_update().get().welcome_digest or has_administrator() or Token.objects.exists():
        return None
    project = Project.objects.order_by("created_at").first() or Project.objects.create(name=FIRST_PROJECT)
    return project, create_token(project, scopes=[Scope.GAP], name="First token")[1]


def offer_welcome_code() -> str | None:
    """The secret part of the link that creates the administrator. It replaces any earlier one."""
    if has_administrator():
        return None
    code = secrets.token_urlsafe(24)
    Installation.objects.update(welcome_digest=keyed_digest("welcome", code))
    return code


def is_welcome_code(code: str) -> bool:
    return (
        Installation.objects.filter(welcome_digest=keyed_digest("welcome", code)).exists() and not has_administrator()
    )


@transaction.atomic
def create_administrator(*, code: str, email: str, name: str, password: str, wants_mail: bool) -> User:
    Installation.objects.select_for_update().get()
    if not is_welcome_code(code):
        raise Conflict("This link has been used.")
    Installation.objects.update(welcome_digest="used")
    # The set-up file may already have named this person as a team's member.
    user = User.objects.filter(email=email.lower()).first() or User(email=email)
    user.name, user.is_superuser, user.is_active = name or user.name, True, True
    user.is_read_only = False
    user.set_password(password)
    user.save()
    if wants_mail and (project := unrouted_first_project()):
        fields = {"type": Destination.Type.EMAIL, "to": [user.email]}
        project.fallback_to.add(Destination.objects.get_or_create(name="administrator", defaults=fields)[0])
    return user


def unrouted_first_project() -> Project | None:
    return Project.objects.filter(name=FIRST_PROJECT, fallback_to=None).first()
