"""The two kinds of console page, by who may open them."""

from typing import Any, cast

from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.admin import ModelAdmin

from kebivo.core.console.menu import MenuEntry
from kebivo.core.models import User


def person(request: HttpRequest) -> User:
    """Who is signed in. The admin site has already turned away anyone who isn't."""
    return cast(User, request.user)


class SetupAdmin(ModelAdmin):
    """Set-up, for administrators only."""

    menu: MenuEntry | None = None

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_superuser

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_superuser

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.is_superuser

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_superuser

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_superuser


class OwnedAdmin(ModelAdmin):
    """Items that teams work on. The model's `visible_to` decides who sees each; changes go through actions."""

    menu: MenuEntry | None = None

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        visible: QuerySet[Any] = super().get_queryset(request).visible_to(person(request))
        return visible

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_active

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
