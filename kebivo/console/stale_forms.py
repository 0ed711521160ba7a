"""Keeps a form that was opened before someone else's save from undoing that save unnoticed."""

import json
from typing import Any

from django import forms
from django.db.models import Model

from kebivo.console.fields import SecretInput
from kebivo.core.secrets import keyed_digest

SEEN = "_seen"


def _plain(value: Any) -> Any:
    return value.pk if isinstance(value, Model) else str(value)


class GuardedForm(forms.BaseForm):
    @property
    def seen(self) -> str:
        """A digest of each field's stored value, which goes back with the form."""
        return json.dumps({name: self._digest(name) for name in self.fields})

    def _digest(self, name: str) -> str:
        return keyed_digest("form", json.dumps(self.initial.get(name), default=_plain))[:12]

    def full_clean(self) -> None:
        super().full_clean()
        try:
            seen = dict(json.loads(self.data.get(SEEN, "{}")))
        except (ValueError, TypeError):
            return
        for name in self.changed_data if seen else ():
            if seen.get(name, self._digest(name)) != self._digest(name):
                stored = self.initial.get(name)
                is_shown = isinstance(stored, str | int) and not isinstance(self.fields[name].widget, SecretInput)
                to = f" to “{stored}”" if is_shown and not hasattr(self.fields[name], "queryset") else ""
                self.add_error(name, f"Someone changed this{to} while you were editing. Saving again replaces it.")
