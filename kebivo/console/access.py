from typing import cast

from django.http import HttpRequest, QueryDict

from kebivo.core.models import User


def person(request: HttpRequest) -> User:
    """Who is signed in. The admin site has already turned away anyone who isn't."""
    return cast(User, request.user)


def may_act(request: HttpRequest) -> bool:
    """For what a page offers. The admin site itself refuses every change by a read-only person."""
    return request.user.is_active and not person(request).is_read_only


def posted(request: HttpRequest) -> QueryDict | None:
    """What to bind a form to. None leaves it unbound, where the empty data of a GET would show errors."""
    return request.POST if request.method == "POST" else None
