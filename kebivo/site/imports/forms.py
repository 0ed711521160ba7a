from dataclasses import replace
from typing import Any

from django import forms
from django.http import HttpRequest, QueryDict
from unfold.widgets import UnfoldAdminFileFieldWidget

from kebivo.console.access import posted
from kebivo.console.action_fields import STYLE
from kebivo.site.imports.unpacking import MOST_BYTES, TOO_LARGE
from kebivo.site.imports.values import FIELDS, KINDS, QUESTIONS, Choices, Preview
from kebivo.site.models import Import
from kebivo.site.project_field import project_field

ORDERS = {
    "": "As the other dates show",
    "day-first": "3 April: the day first",
    "month-first": "March 4: the month first",
}
COLUMN = "column_"


class UploadForm(forms.Form):
    file = forms.FileField(
        label="The file",
        widget=UnfoldAdminFileFieldWidget({"data-most-bytes": MOST_BYTES, "data-too-large": TOO_LARGE}),
    )

    def __init__(self, request: HttpRequest) -> None:
        data = posted(request)
        super().__init__(data, None if data is None else request.FILES)
        self.fields["project"] = project_field()


def _select(label: str, options: dict[str, str]) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=list(options.items()), required=False, widget=forms.Select(STYLE))


class ChoicesForm(forms.Form):
    """It has only the fields that bear on this file."""

    version = forms.IntegerField(min_value=0, widget=forms.HiddenInput)

    def __init__(self, upload: Import, data: QueryDict | None) -> None:
        from feedback.gaps.transfer.code_pages import CODE_PAGES

        self.previewed, preview = Choices(**upload.choices), Preview(**upload.preview)
        columns = {COLUMN + name: heading for name, heading in self.previewed.columns.items()}
        super().__init__(data, initial={**upload.choices, **columns, "version": upload.version})
        kind, headings = self.previewed.kind, {each: each.replace("_", " ") for each in preview.headings}
        if headings:
            self.fields["kind"] = _select("The file holds", KINDS)
        if preview.asks_encoding:
            self.fields["encoding"] = _select(
                "Its letters are in", {"": "Unicode"} | {each: each for each in CODE_PAGES}
            )
        for name, field in FIELDS.get(kind, {}).items() if headings else ():
            self.fields[COLUMN + name] = _select(field.label, {"": "No column", **headings})
        if preview.speakers:
            names = {"": "None of them", **{each: each for each in [*preview.speakers, self.previewed.speaker] if each}}
            self.fields["speaker"] = _select("Which name is the agent's? The rest are users", names)
        if self.previewed.columns.get("created_at") or self.previewed.columns.get("time"):
            self.fields["dates"] = _select("A date like 03/04 is", ORDERS)
        if self.previewed.columns.get("tags"):
            self.fields["tags_by_spaces"] = forms.BooleanField(label="Spaces separate tags too", required=False)
        if kind not in ("", QUESTIONS):
            label = "The agent, where the file names none"
            self.fields["agent"] = forms.CharField(label=label, max_length=128, widget=forms.TextInput(STYLE))

    def choices(self) -> Choices:
        given: dict[str, Any] = dict(self.cleaned_data)
        del given["version"]
        columns = {name.removeprefix(COLUMN): given.pop(name) for name in list(given) if name.startswith(COLUMN)}
        return replace(self.previewed, **given, columns=self.previewed.columns | columns)
