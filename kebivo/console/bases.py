"""The kinds of console page, by who may open them."""

from collections.abc import Sequence
from typing import Any

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.utils import lookup_spawns_duplicates
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.text import slugify
from unfold.admin import ModelAdmin

from kebivo.console.access import may_act, person
from kebivo.console.csv_export import csv_lines
from kebivo.console.filters import link_to_other_statuses
from kebivo.console.menu import MenuEntry
from kebivo.console.pagination import CappedPaginator
from kebivo.console.search import matching
from kebivo.console.stale_forms import GuardedForm
from kebivo.core.models import Team


class ConsoleAdmin(ModelAdmin):
    menu: MenuEntry | None = None
    empty_text = "There is nothing here yet."
    """What an empty list says to do next."""
    export_columns: Sequence[str] = ()
    """By default, the list's own."""
    change_form_before_template = "console/seen.html"
    list_per_page = 50
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    def get_paginator(self, request: HttpRequest, queryset: Any, per_page: int, *args: Any, **kwargs: Any) -> Any:
        return CappedPaginator(queryset, per_page, page=request.GET.get("p", ""))

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        # Django's own filters, such as status__exact, would pass a NUL on to PostgreSQL, which can't take one.
        if any("__" in name and "\0" in "".join(values) for name, values in request.GET.lists()):
            raise IncorrectLookupParameters
        changelist = super().get_changelist_instance(request)
        changelist.full_result_count = changelist.result_count  # or the theme offers to "show all" of what it shows
        changelist.page_num = min(changelist.page_num, changelist.paginator.num_pages)
        changelist.link_to_other_statuses = lambda: link_to_other_statuses(changelist, request)
        return changelist

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        response = super().changelist_view(request, extra_context)
        context = getattr(response, "context_data", None) or {}
        if "cl" in context and context["cl"].paginator.has_more:  # "Select all" takes the uncounted rows too
            context["module_name"] = f"or more {self.opts.verbose_name_plural}"
            context["selection_note_all"] = "All are selected"
        return response

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[Any, bool]:
        fields = self.get_search_fields(request)
        if not (fields and search_term):
            return queryset, False
        may_repeat_rows = any(lookup_spawns_duplicates(self.opts, field.removeprefix("=")) for field in fields)
        return queryset.filter(matching(fields, search_term)), may_repeat_rows

    def get_urls(self) -> list[URLPattern]:
        name = f"{self.opts.app_label}_{self.opts.model_name}_export"
        return [path("export/", self.admin_site.admin_view(self.export_view), name=name), *super().get_urls()]

    def export_view(self, request: HttpRequest) -> HttpResponseBase:
        if not self.has_view_permission(request):
            raise PermissionDenied
        try:
            rows = self.get_changelist_instance(request).queryset
        except IncorrectLookupParameters:
            return redirect("../?e=1")  # as the admin's own list does with a bad filter
        saved_as = {"Content-Disposition": f'attachment; filename="{slugify(self.opts.verbose_name_plural)}.csv"'}
        return StreamingHttpResponse(csv_lines(self, rows), content_type="text/csv; charset=utf-8", headers=saved_as)

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        if obj is None:
            return form
        # Mixed in here, so that no page's own form can forget the guard.
        metaclass = type(form)
        return metaclass(form.__name__, (GuardedForm, form), {})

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

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """What belongs to it goes with it, such as a project's tokens, though those can't be deleted one by one."""
        listed, counts, _, protected = super().get_deleted_objects(objs, request)
        return listed, counts, set(), protected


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
        return request.user.is_superuser or (may_act(request) and person(request).teams.exists())

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may_act(request)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may_act(request)

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "team" and not request.user.is_superuser:
            teams = Team.objects.visible_to(person(request))
            kwargs |= {"queryset": teams, "required": True, "initial": teams.first()}
        return super().formfield_for_foreignkey(db_field, request, **kwargs)
