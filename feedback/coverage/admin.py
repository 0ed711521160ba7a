"""The console's pages for checking a file of questions."""

import io
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.paginator import Paginator
from django.db.models import Count, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import URLPattern, path
from django.utils.html import format_html
from django.views.decorators.http import require_POST
from unfold.widgets import UnfoldAdminFileFieldWidget

from feedback.coverage.models import Upload, days_kept, searchable_by
from feedback.coverage.results import csv_lines, with_notes
from feedback.coverage.uploads import MOST_QUESTIONS, delete_upload, upload_questions
from feedback.coverage.wording import LABELS, LOCAL_LIMITS
from feedback.gaps.transfer.rows import NoSuchColumn
from kebivo.console.access import may_act, person, posted
from kebivo.console.action_fields import STYLE
from kebivo.console.bases import OwnedAdmin
from kebivo.console.menu import MenuEntry
from kebivo.core.links import console_path
from kebivo.core.models import User
from kebivo.lib.errors import Refusal

ON_A_PAGE = 50
MOST_BYTES = 5 * 1024 * 1024
TOO_LARGE = "The file is over 5 MB. Keep only the column of questions, or split it."
TONES = {"covered": "green", "unsure": "amber", "uncovered": "red"}
NAME_THE_COLUMN = "Type the name of the one that holds the questions."


class UploadForm(forms.Form):
    knowledge_base: "forms.ModelChoiceField[Any]" = forms.ModelChoiceField(
        None, label="Knowledge base", empty_label=None, widget=forms.Select(STYLE)
    )
    file = forms.FileField(
        label="The questions, as CSV or JSON Lines",
        widget=UnfoldAdminFileFieldWidget({"data-most-bytes": MOST_BYTES, "data-too-large": TOO_LARGE}),
    )
    column = forms.CharField(
        label="The column that holds them, unless it is called “question”",
        required=False,
        max_length=200,
        widget=forms.TextInput(STYLE),
    )

    def __init__(self, request: HttpRequest) -> None:
        data = posted(request)
        super().__init__(data, None if data is None else request.FILES)
        self.knowledge_bases = searchable_by(person(request))
        self.fields["knowledge_base"].queryset = self.knowledge_bases  # type: ignore[attr-defined]

    def clean_file(self) -> Any:
        if (file := self.cleaned_data["file"]).size > MOST_BYTES:
            raise ValidationError(TOO_LARGE)
        return file

    def save(self, by: User) -> Upload | None:
        if not self.is_valid():
            return None
        base, file, column = (self.cleaned_data[name] for name in ("knowledge_base", "file", "column"))
        try:
            return upload_questions(base, io.BytesIO(file.read()), by=by, name=file.name, column=column)
        except NoSuchColumn as refusal:
            self.add_error(None, f"{refusal.in_console} {NAME_THE_COLUMN}")
        except Refusal as refusal:
            self.add_error(None, refusal.in_console)
        return None


@admin.register(Upload)
class UploadAdmin(OwnedAdmin):
    menu = MenuEntry(
        "Knowledge",
        "Coverage",
        "fact_check",
        15,
        "Upload a list of questions, to see which of them the notes can answer.",
        in_use=lambda user: Upload.objects.visible_to(user),
    )
    empty_text = "Upload past tickets or questions, to see which of them the notes can answer."
    list_display = ["file", "knowledge_base", "state", "by", "created_at"]
    list_select_related = ["knowledge_base", "by"]
    ordering = ["-created_at"]
    actions = None

    def has_add_permission(self, request: HttpRequest) -> bool:
        return may_act(request)

    def get_urls(self) -> list[URLPattern]:
        views = {"results.csv": self.download_view, "discard/": require_POST(self.discard_view)}
        own = [
            path(f"<uuid:pk>/{end}", self.admin_site.admin_view(view), name=f"feedback_upload_{view.__name__}")
            for end, view in views.items()
        ]
        return [*own, *super().get_urls()]

    def file(self, upload: Upload) -> str:
        return format_html('<span class="k-wrap">{}</span>', upload)

    def state(self, upload: Upload) -> str:
        return "Done" if upload.finished_at else "Being checked"

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = UploadForm(request)
        if upload := form.save(person(request)):
            return redirect(console_path(upload))
        context = {"form": form, "most": MOST_QUESTIONS, "title": "Check questions against the notes"}
        return self._page(request, "feedback/coverage_form.html", context)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        upload, chosen = self._visible(request, object_id), request.GET.get("verdict", "")
        chosen, judged = chosen if chosen in LABELS else "", upload.questions.exclude(verdict="").order_by("pk")
        page = Paginator(judged.filter(verdict=chosen) if chosen else judged, ON_A_PAGE).get_page(
            request.GET.get("page")
        )
        rows = [(row, TONES[row.verdict], notes) for row, notes in with_notes(upload, page, person(request))]
        context = {"upload": upload, "title": upload.name, "page": page, "rows": rows, "chosen": chosen}
        context |= {"limits": LOCAL_LIMITS, "may_act": may_act(request), **_totals(upload.questions.all())}
        return self._page(request, "feedback/coverage.html", context)

    def download_view(self, request: HttpRequest, pk: Any) -> HttpResponseBase:
        lines = csv_lines(self._visible(request, pk), person(request))
        saved_as = {"Content-Disposition": 'attachment; filename="coverage.csv"'}
        return HttpResponse("".join(lines), content_type="text/csv; charset=utf-8", headers=saved_as)

    def discard_view(self, request: HttpRequest, pk: Any) -> HttpResponse:
        delete_upload(self._visible(request, pk), by=person(request))
        messages.success(request, "The questions and their results are deleted.")
        return redirect("admin:feedback_upload_changelist")

    def _visible(self, request: HttpRequest, pk: Any) -> Upload:
        upload: Upload | None = self.get_object(request, str(pk))
        if upload is None:
            raise Http404
        return upload

    def _page(self, request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
        shared = {**self.admin_site.each_context(request), "opts": self.opts, "days": days_kept()}
        return render(request, template, shared | context)


def _totals(questions: QuerySet[Any]) -> dict[str, Any]:
    counts = dict(questions.values_list("verdict").annotate(Count("pk")))
    total = sum(counts.values())
    totals = [(verdict, label, TONES[verdict], counts.get(verdict, 0)) for verdict, label in LABELS.items()]
    return {"totals": totals, "total": total, "done": total - counts.get("", 0)}
