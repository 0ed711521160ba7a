"""Form fields that spare people from typing JSON."""

import re
from typing import Any

from django import forms
from unfold.widgets import UnfoldAdminTextInputWidget

from kebivo.core.tags import normalise_tags


class ListField(forms.CharField):
    """A list of short texts, typed with commas between them."""

    widget = UnfoldAdminTextInputWidget

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [part.strip() for part in re.split(r"[,;\n]", super().clean(value)) if part.strip()]

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self.prepare_value(initial), data)


class TagsField(ListField):
    def clean(self, value: Any) -> list[str]:
        try:
            return normalise_tags(super().clean(value))
        except ValueError as error:
            raise forms.ValidationError(str(error)) from error


class SecretInput(UnfoldAdminTextInputWidget):
    """Never puts a stored or typed secret back on the page."""

    def format_value(self, value: Any) -> None:
        return None
