from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from kebivo.console.access import posted
from kebivo.console.bases import SetupAdmin
from kebivo.console.menu import MenuEntry
from kebivo.core.jobs.heartbeat import silent_clusters
from kebivo.core.links import console_path
from kebivo.lib.errors import Refusal
from kebivo.site.imports.changes import (
    State,
    ask_to_remove,
    choose,
    confirm,
    content_of,
    discard,
    imports_of,
    upload_file,
)
from kebivo.site.imports.forms import ChoicesForm, UploadForm
from kebivo.site.imports.values import QUESTIONS, Choices
from kebivo.site.models import Import
from knowledge.models import knowledge_base_for

READ_AT_ONCE = 300_000
"""In bytes. A larger file's preview is left to the worker."""
CHECK_AGAIN = "Nothing is imported yet: the preview has changed with your choices. Check it, and press Import again."


@admin.register(Import)
class ImportAdmin(SetupAdmin):
    menu = MenuEntry("Set-up", "Uploads", "upload_file", 15, "Past questions from a helpdesk, or an agent's log.")
    empty_text = "Upload past questions or conversations, to see what to write first."
    list_display = ["name", "project", "standing", "created_at"]
    list_select_related = ["project"]
    ordering = ["-created_at"]

    @admin.display(description="State", ordering="state")
    def standing(self, upload: Import) -> str:
        return "Not imported" if upload.state == State.STOPPED and not upload.outcome else upload.get_state_display()

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = UploadForm(request)
        if form.is_valid():
            project, file = form.cleaned_data["project"], form.cleaned_data["file"]
            try:
                return _to_preview(upload_file(project, file.read(), name=file.name))
            except Refusal as refusal:
                form.add_error("file", str(refusal))
        return self._page(request, "site/upload.html", {"form": form, "title": "Upload past questions"})

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_change_permission(request):
            raise PermissionDenied
        if not (upload := self.get_object(request, object_id)):
            raise Http404
        if request.POST.get("do") == "discard":
            discard(upload)
            messages.success(request, "The file is deleted.")
            return redirect("admin:site_import_changelist")
        form = ChoicesForm(upload, posted(request)) if upload.state == State.PREVIEW else None
        if request.method == "POST" and (form is None or form.is_valid()):
            try:
                if request.POST.get("do") == "remove":
                    ask_to_remove(upload)
                return _decide(request, upload, form) if form else redirect(console_path(upload))
            except Refusal as refusal:
                messages.error(request, str(refusal))
                return redirect(console_path(upload))
        return self._page(request, "site/import.html", {"form": form, **_standing(upload)})

    def _page(self, request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
        return render(request, template, {**self.admin_site.each_context(request), "opts": self.opts, **context})


def _decide(request: HttpRequest, upload: Import, form: ChoicesForm) -> HttpResponse:
    previewed, chosen, is_import = Choices(**upload.choices), form.choices(), request.POST.get("do") == "import"
    if is_import and chosen == previewed:
        confirm(upload, version=form.cleaned_data["version"])
        return redirect(console_path(upload))
    if is_import:
        messages.info(request, CHECK_AGAIN)
    # Another kind has other fields, and another encoding may spell the headings differently.
    is_read_anew = (chosen.kind, chosen.encoding) != (previewed.kind, previewed.encoding)
    choose(upload, replace(chosen, columns={}) if is_read_anew else chosen)
    return _to_preview(upload)


def _to_preview(upload: Import) -> HttpResponse:
    from kebivo.site.imports.working import make_preview

    if len(content_of(upload) or b"") <= READ_AT_ONCE:
        make_preview(upload)
    return redirect(console_path(upload))


def _standing(upload: Import) -> dict[str, Any]:
    facts = upload.preview or upload.outcome
    is_of_questions = upload.choices.get("kind", "") in ("", QUESTIONS)
    earlier = list(imports_of(upload.project, upload.digest)) if upload.state == State.PREVIEW else []
    alike = [each for each in earlier if each.choices == upload.choices]
    return {
        "earlier": (alike or earlier)[-1] if earlier else None,
        "is_read_alike": bool(alike),
        "is_busy": upload.state in (State.READING, State.RUNNING, State.REMOVING),
        "title": upload.name,
        "upload": upload,
        "facts": facts,
        "dates": [datetime.fromtimestamp(facts[end], UTC) for end in ("first", "last") if facts.get(end)],
        "is_of_questions": is_of_questions,
        "unit": "question,questions" if is_of_questions else "reply,replies",
        "has_notes": knowledge_base_for(upload.project_id) is not None,
        "lacks_worker": ("kebivo" if upload.state == State.READING else "audits") in silent_clusters(),
    }
