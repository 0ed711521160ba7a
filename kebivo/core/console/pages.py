"""The two kinds of console page, by who may open them."""

from typing import Any, cast

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.admin import ModelAdmin

from kebivo.core.console.menu import MenuEntry
from kebivo.core.models import Team, User


def person(request: HttpRequest) -> User:
    """Who is signed in. The admin site has already turned away anyone who isn't."""
    return cast(User, request.user)


class ConsoleAdmin(ModelAdmin):
    menu: MenuEntry | None = None
    empty_text = "There is nothing here yet."
    """What an empty list says to do next."""
    list_per_page = 50
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Only the page's own filters. Django allows any lookup on a model's own fields, secrets' digests included."""
        offered = {getattr(each, "parameter_name", each) for each in self.list_filter}
        return lookup.partition("__")[0] in offered and bool(super().lookup_allowed(lookup, value, request))


class SetupAdmin(ConsoleAdmin):
    """Set-up, for administrators only."""

    actions = None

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


class OwnedAdmin(ConsoleAdmin):
    """Items that teams work on. The model's `visible_to` decides who sees each; changes go through actions."""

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


class TeamSettingAdmin(OwnedAdmin):
    """Settings that owners make for their own teams. Only an administrator makes one for everyone."""

    actions = None

    def has_add_permission(self, request: HttpRequest) -> bool:
        return Team.objects.visible_to(person(request)).exists() or request.user.is_superuser

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_active

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_active

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "team" and not request.user.is_superuser:
            teams = Team.objects.visible_to(person(request))
            kwargs |= {"queryset": teams, "required": True, "initial": teams.first()}
        return super().formfield_for_foreignkey(db_field, request, **kwargs)
