from collections.abc import Callable
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db import connection
from django.db.models import QuerySet, URLField
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.urls import URLPattern, path
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from kebivo.console.access import person
from kebivo.console.bases import SetupAdmin
from kebivo.console.menu import MenuEntry
from kebivo.console.panels import panels_of, render_panels
from kebivo.core.links import console_path
from kebivo.lib.errors import Refusal
from knowledge.admin.base_form import KnowledgeBaseForm
from knowledge.admin.owners import owners_view
from knowledge.admin.source_fields import FOLDER, HELP, KINDS
from knowledge.admin.source_form import CLEAR
from knowledge.admin.source_trial import try_out
from knowledge.admin.sync_state import sync_state
from knowledge.editing import delete_knowledge_base, save_knowledge_base
from knowledge.models import KnowledgeBase, ProjectLink
from knowledge.syncing import request_sync

NOTES_MAY_GO = (
    "You have changed where its notes are, or their formats. Notes that this leaves out will go, and their findings "
    "will close as no longer checked. To get them back, change it back."
)
FOLDED = {
    "What is read": ["formats", "ignore", "required_fields", "stale_after_days"],
    "Links to the original": ["edit_url", "site", "site_url"],
    "Agents": ["activity", "mounted_at", "metrics", "read_tools", "write_tools"],
    "Digest, reports and tests": ["digest_at", "digest_to", "reports", "tests"],
}


@admin.register(KnowledgeBase)
class KnowledgeBaseAdmin(SetupAdmin):
    menu = MenuEntry(
        "Set-up", "Knowledge bases", "library_books", 15, "Where the notes are kept, and which team owns each part."
    )
    empty_text = "Add your notes to have them audited: a folder, a git repository, a website, Confluence or Notion."
    form = KnowledgeBaseForm
    change_form_template = "knowledge/base_form.html"
    list_display = ["name", "kept_in", "sync_status", "team", "audit_at"]
    export_columns = ["name", "path", "team", "audit_at", "digest_at", "source_type", "source_url"]
    list_select_related = ["team"]
    autocomplete_fields = ["digest_to"]

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if isinstance(db_field, URLField):
            kwargs["assume_scheme"] = "https"
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        fieldsets: list[Any] = [
            (None, {"fields": ["name", "kind", *HELP, CLEAR]}),
            ("Who owns it, and when it is audited", {"fields": ["team", "projects", "audit_at", "timezone"]}),
            *((title, {"classes": ["collapse"], "fields": names}) for title, names in FOLDED.items()),
        ]
        # Once it is saved, owners are chosen in the tree. A form without the field can't undo those choices.
        if obj is None or "owners" in request.POST:
            fieldsets.append(("Folder owners", {"classes": ["collapse"], "fields": ["owners"]}))
        return fieldsets

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        form.session = request.session.session_key or ""
        if obj and "owners" not in request.POST:
            del form.base_fields["owners"]
        return form

    def get_queryset(self, request: HttpRequest) -> QuerySet[KnowledgeBase]:
        """A save writes the whole row, so it keeps out a choice of owners from when it reads it."""
        rows: QuerySet[KnowledgeBase] = super().get_queryset(request)
        is_saving = request.method == "POST" and connection.in_atomic_block
        return rows.select_for_update(no_key=True, of=["self"]) if is_saving else rows

    def changeform_view(self, request: HttpRequest, object_id: str | None = None, *args: Any, **kwargs: Any) -> Any:
        response = super().changeform_view(request, object_id, *args, **kwargs)
        context = getattr(response, "context_data", None) or {}
        if "adminform" not in context:
            return response
        # Here, because Django's own view holds a transaction.
        form = context["adminform"].form
        if form.is_a_test and form.can_be_tested:
            context["trial"] = try_out(form.instance)
        if saved := KnowledgeBase.objects.filter(pk=form.instance.pk).first():
            context["status"] = _status(request, saved)
        return response

    def get_urls(self) -> list[URLPattern]:
        views = {"status": status_view, "sync": require_POST(sync_now_view), "owners": owners_view}
        own = [
            path(f"<int:pk>/{name}/", self._page(view), name=f"knowledge_knowledgebase_{name}")
            for name, view in views.items()
        ]
        return [*own, *super().get_urls()]

    def _page(self, view: Callable[[HttpRequest, KnowledgeBase], HttpResponse]) -> Any:
        def for_administrators(request: HttpRequest, pk: int) -> HttpResponse:
            if not self.has_change_permission(request):
                raise PermissionDenied
            return view(request, get_object_or_404(KnowledgeBase, pk=pk))

        return self.admin_site.admin_view(for_administrators)

    @admin.display(description="kept in")
    def kept_in(self, knowledge_base: KnowledgeBase) -> str:
        kind = KINDS[knowledge_base.source_type] if knowledge_base.source_type else FOLDER.title()
        return format_html('<span class="k-wrap">{}: {}</span>', kind, knowledge_base.location)

    @admin.display(description="sync")
    def sync_status(self, knowledge_base: KnowledgeBase) -> str | None:
        state = sync_state(knowledge_base)
        if state is None:
            return None
        return render_to_string("knowledge/sync_cell.html", {"base": knowledge_base, "sync": state})

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Its index and findings go with it, though they can't be deleted one by one."""
        gone = "with its findings, its history and the tests that were written here. The notes themselves stay."
        return [f"{each}, {gone}" for each in objs], {}, set(), []

    def delete_model(self, request: HttpRequest, obj: KnowledgeBase) -> None:
        delete_knowledge_base(obj)

    def save_model(self, request: HttpRequest, obj: KnowledgeBase, form: Any, change: bool) -> None:
        projects, before = form.cleaned_data["projects"], KnowledgeBase.objects.filter(pk=obj.pk).first()
        for link in ProjectLink.objects.filter(project__in=projects).select_related("project", "knowledge_base"):
            if link.knowledge_base not in (None, before):
                messages.warning(request, f"The project {link.project} no longer answers from {link.knowledge_base}.")
        if before and (before.location, before.formats) != (obj.location, obj.formats) and before.notes.exists():
            messages.warning(request, NOTES_MAY_GO)
        save_knowledge_base(obj, projects=projects)
        if form.left_behind:
            messages.warning(request, "Token: removed, because the address has changed.")

    def response_post_save_add(self, request: HttpRequest, obj: KnowledgeBase) -> Any:
        """To where its first sync shows."""
        return redirect(console_path(obj)) if obj.source_type else super().response_post_save_add(request, obj)


def _status(request: HttpRequest, knowledge_base: KnowledgeBase) -> str:
    context = {
        "base": knowledge_base,
        "sync": sync_state(knowledge_base),
        "notes": knowledge_base.notes.count(),
        "panels": render_panels(panels_of(KnowledgeBase, person(request), knowledge_base), request),
    }
    return render_to_string("knowledge/status.html", context, request)


def status_view(request: HttpRequest, knowledge_base: KnowledgeBase) -> HttpResponse:
    """The part of a page, or of the list, that a script fetches again while the worker is at it."""
    if "cell" in request.GET:
        return render(request, "knowledge/sync_cell.html", {"base": knowledge_base, "sync": sync_state(knowledge_base)})
    return HttpResponse(_status(request, knowledge_base))


def sync_now_view(request: HttpRequest, knowledge_base: KnowledgeBase) -> HttpResponse:
    try:
        request_sync(knowledge_base)
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect(console_path(knowledge_base))
