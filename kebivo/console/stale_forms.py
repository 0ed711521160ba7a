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
        if not seen:
            return
        for name in self.changed_data:
            if name in seen and seen[name] != self._digest(name):
                self.add_error(name, self._warning(name))

    def _warning(self, name: str) -> str:
        """Quotes the other person's value, unless it is a secret or only a row's id."""
        stored, field = self.initial.get(name), self.fields[name]
        is_secret = isinstance(field.widget, SecretInput)
        is_an_id = isinstance(field, forms.ModelChoiceField)
        if isinstance(stored, str | int) and not is_secret and not is_an_id:
            return f"Someone changed this to “{stored}” while you were editing. Saving again replaces it."
        return "Someone changed this while you were editing. Saving again replaces it."
