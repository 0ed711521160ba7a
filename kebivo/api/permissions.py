"""What a token may do."""

from typing import Any

from rest_framework.exceptions import MethodNotAllowed
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from kebivo.api.errors import ApiError
from kebivo.core.models import Token


def require_scope(token: Token, scope: str) -> None:
    if scope not in token.scopes:
        raise ApiError(403, "scope_required", f"This needs a token with the scope {scope}.", {"required_scope": scope})


class HasScope(BasePermission):
    """Goes by the view's `scopes`. A method that isn't listed there is refused, HEAD and OPTIONS too."""

    def has_permission(self, request: Request, view: Any) -> bool:
        if request.method not in view.scopes:
            raise MethodNotAllowed(request.method or "")
        if scope := view.scopes[request.method]:
            require_scope(view.token, scope)
        return True
