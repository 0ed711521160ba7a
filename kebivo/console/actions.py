"""What a person can do to an item. Each action is a Django form, and `perform` is the one way to use it.

An action knows the posted data, the item and the person, and nothing of the request. So a page, a list's bulk
menu and a test all take the same path.
"""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any, ClassVar

from django import forms
from django.db import transaction

from kebivo.console.action_fields import NoteField
from kebivo.console.panels import Panel, panels_of
from kebivo.core.items.undo import Recorder
from kebivo.core.models import User
from kebivo.lib.errors import Conflict, Refusal

Data = Mapping[str, Any]
CONFLICT = "conflict"
"""The code of a ValidationError which means that the item has changed since the page was opened."""


class ItemForm(forms.Form):
    # Several share one <form>, so the browser must not insist on another button's fields.
    use_required_attribute = False

    def __init__(self, data: Data | None, item: Any, user: User, **kwargs: Any) -> None:
        # They also share field names, so ids would clash. Each label wraps its input instead.
        kwargs.setdefault("auto_id", False)
        super().__init__(data, **kwargs)
        self.item = item
        self.user = user

    @classmethod
    def is_in(cls, data: Data) -> bool:
        """Whether its fields were sent. A page has several <form> elements, and a press sends only one."""
        return any(name in data for name in cls.base_fields)

    def refuse_if_invalid(self) -> None:
        for errors in self.errors.as_data().values():
            first = errors[0]
            if first.code == CONFLICT:
                raise Conflict(first.messages[0])
            raise Refusal(first.messages[0])

    def run(self) -> Any:
        """Calls the service function, with the cleaned data and the person."""
        raise NotImplementedError


class Action(ItemForm):
    """A button on an item's page. On the page that asks for a bulk action's inputs, its `item` is None."""

    name: ClassVar[str]
    """The value of `do`, or of `action` in a list."""
    label: ClassVar[str]
    done: ClassVar[str] = ""
    """What the person is told afterwards. Without it the action changes nothing, and the page shows its result."""
    in_bulk: ClassVar[bool] = False
    can_undo: ClassVar[bool] = False
    is_main: ClassVar[bool] = True
    """It stands in the page's row of buttons. A template places any other."""
    is_encouraged: ClassVar[bool] = True
    """It is highlighted when it comes first in that row."""
    asks_first: ClassVar[bool] = False
    """Its inputs fold out on an item's page, and have a page of their own in bulk."""
    opens_next: ClassVar[bool] = False

    @staticmethod
    def is_offered(item: Any) -> bool:
        """Decides only what is shown. The service function decides what is allowed, under the item's lock."""
        return True

    @property
    def inputs(self) -> list[forms.BoundField]:
        """All but the note, which a page shows once for all its actions."""
        return [field for field in self if field.name != "note"]


class Decision(Action):
    """An action on a gap, rejection or finding, which takes a note, is offered in bulk and can be undone."""

    in_bulk = True
    can_undo = True

    note = NoteField()


class OpensNext(Action):
    """Mixed into a decision, for its twin that goes on to the next item that waits."""

    name = "next"
    in_bulk = False
    opens_next = True


class SubForm(ItemForm):
    """Fields that a panel adds to an action of the page. It runs after the action, in the same transaction."""

    template: ClassVar[str]

    def __init__(self, panel: Panel) -> None:
        super().__init__(data_for(type(self), panel.data), panel.item, panel.user)

    @property
    def is_open(self) -> bool:
        """Whether it holds something that the person typed, which must not be folded away."""
        return False

    @classmethod
    def run_without_fields(cls, item: Any) -> None:
        """In place of `run` when the action comes without these fields, as it does in bulk."""


def data_for(form: type[ItemForm], data: Data | None) -> Data | None:
    """What to bind a form to when it is shown again, so that what was typed is still there."""
    return data if data is not None and form.is_in(data) else None


def subforms_of(action: type[Action], panels: list[Panel]) -> list[tuple[Panel, type[SubForm]]]:
    return [
        (panel, subform)
        for panel in panels
        for extended, subform in panel.subforms.items()
        if issubclass(action, extended)
    ]


def perform(action: type[Action], item: Any, user: User, data: Data, *, recorder: Recorder | None = None) -> Any:
    """Returns what the action's `run` does, or raises a Refusal. `recorder` collects the steps for an undo.

    The caller has made sure that the person may see the item, and isn't read-only.
    """
    subforms = subforms_of(action, panels_of(type(item), user, item, data))
    with ExitStack() as stack:
        # Other actions get no transaction here, since some call a model over the network.
        if action.can_undo:
            stack.enter_context((recorder or Recorder()).changing(item))
        elif subforms:
            stack.enter_context(transaction.atomic())
        # Built only now, so that it checks the item as it is under the lock.
        result = _run(action(data, item, user))
        for panel, subform in subforms:
            if subform.is_in(data):
                _run(subform(panel))
            else:
                subform.run_without_fields(item)
    return result


def _run(form: ItemForm) -> Any:
    form.refuse_if_invalid()
    return form.run()
