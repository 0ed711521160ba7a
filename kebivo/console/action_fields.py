"""The fields of actions. An error is shown at the top of the page, so each message is a sentence that stands alone."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator
from django.db.models import Model

from kebivo.console.charts import start_of

MAX_NOTE = 5_000
LAST_DAY = date(2999, 12, 31)
STYLE = {"class": "k-input"}


class TextField(forms.CharField):
    """Optional text. `called` is its name in the error."""

    def __init__(self, *, called: str, max_length: int = MAX_NOTE, **kwargs: Any) -> None:
        too_long = f"The {called} may have at most {max_length:,} characters."
        super().__init__(required=False, max_length=max_length, error_messages={"max_length": too_long}, **kwargs)

    def to_python(self, value: Any) -> str:
        # PostgreSQL can't store a NUL. A browser counts a line break as one character, but sends two.
        text = super().to_python(value) or ""
        return text.replace("\0", "").replace("\r\n", "\n").strip()


class NoteField(TextField):
    def __init__(self) -> None:
        super().__init__(called="note", widget=forms.Textarea({**STYLE, "rows": 3}))


class DayField(forms.DateField):
    """A day, cleaned to the moment at which it starts."""

    widget = forms.DateInput({**STYLE, "type": "date"})
    input_formats = ["%Y-%m-%d", "%Y%m%d"]
    default_error_messages = {"invalid": "Write the day like 2027-03-04.", "max_value": "That day is too far off."}
    default_validators = [MaxValueValidator(LAST_DAY)]

    def clean(self, value: Any) -> datetime | None:
        day = super().clean(value)
        return start_of(day) if day else None


class RowField(forms.ModelChoiceField):  # type: ignore[type-arg]
    """One of the rows that the person may choose. A missing, malformed or forbidden id gets the same `refusal`."""

    widget = forms.Select(STYLE)

    def __init__(self, model: type[Model], *, refusal: str, **kwargs: Any) -> None:
        super().__init__(model._default_manager.none(), **kwargs)
        self.model = model
        self.refusal = refusal

    def offer(self, rows: Sequence[Model]) -> None:
        """For rows that are loaded already. They keep their order, and showing them takes no query."""
        self.queryset = self.model._default_manager.filter(pk__in=[row.pk for row in rows])
        self.choices = [(row.pk, str(row)) for row in rows]

    def clean(self, value: Any) -> Any:
        try:
            return super().clean(value)
        except forms.ValidationError as error:
            raise forms.ValidationError(self.refusal) from error


class SeenField(forms.CharField):
    """A stored value as the page showed it. After a refusal it holds the present one, so a second press works."""

    widget = forms.HiddenInput

    def bound_data(self, data: Any, initial: Any) -> Any:
        return initial


def row_field(form: forms.BaseForm, name: str) -> RowField:
    """`form.fields[name]`, with its type."""
    field = form.fields[name]
    assert isinstance(field, RowField)
    return field
