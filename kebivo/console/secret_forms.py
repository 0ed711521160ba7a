"""Forms with an address and its secrets, which are typed once and never shown again."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest
from unfold.widgets import UnfoldBooleanSwitchWidget

from kebivo.console.bases import SetupAdmin
from kebivo.console.fields import SecretInput
from kebivo.core.secrets import SecretField, secrets_left_behind

CLEAR = "clear_"
KEPT_FOR_ITS_ADDRESS = "Once saved it is never shown. Leaving this empty keeps it, unless you change the address."


def clearing_field(label: str, help_text: str = "") -> forms.BooleanField:
    """Name it `clear_` and the secret's name."""
    return forms.BooleanField(label=label, help_text=help_text, required=False, widget=UnfoldBooleanSwitchWidget)


class SecretsForm(forms.ModelForm):  # type: ignore[type-arg]
    """Once it is clean, each secret has the value to store: the typed one, the stored one, or none."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.left_behind: list[str] = []
        for field in self.fields.values():
            if isinstance(field.widget, SecretInput):
                field.widget.shows_value = self.is_bound

    def clean(self) -> dict[str, Any]:
        data = super().clean() or {}
        if self.errors:
            return data
        secrets = [f.name for f in self.instance._meta.fields if isinstance(f, SecretField) and f.name in data]
        untouched = [name for name in secrets if not (data[name] or data.get(CLEAR + name))]
        given = {name: value for name, value in data.items() if name not in untouched}
        self.left_behind = secrets_left_behind(self.instance, given)
        data.update({name: getattr(self.instance, name) for name in untouched if name not in self.left_behind})
        return data


class SecretsAdmin(SetupAdmin):
    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        """Only a secret that is stored can be cleared."""
        names = super().get_fields(request, obj)
        clearing = [name for name in names if name.startswith(CLEAR)]
        needless = [name for name in clearing if obj is None or not getattr(obj, name.removeprefix(CLEAR))]
        return [name for name in names if name not in needless]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        for name in getattr(form, "left_behind", []):
            if not getattr(obj, name):
                messages.warning(request, f"{form[name].label}: removed, because the address has changed.")
