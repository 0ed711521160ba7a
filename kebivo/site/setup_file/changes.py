"""Brings rows into line with the file, and keeps count of what that changes and which console edits it would undo."""

import json
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Annotated, Any, TypeVar

from django.db.models import Model, QuerySet
from pydantic import AfterValidator, Field

from kebivo.core.secrets import keyed_digest, secrets_left_behind
from kebivo.lib.errors import Refusal
from kebivo.lib.tags import normalise_tags
from kebivo.lib.validation import Several, Spec, nearest
from kebivo.site.models import AppliedItem

M = TypeVar("M", bound=Model)
Name = Annotated[str, Field(min_length=1, max_length=100, pattern=r"^[^\x00-\x1f]*$")]
Tags = Annotated[Several[str], AfterValidator(normalise_tags)]


def named(spec: Spec, *keys: str) -> dict[str, Any]:
    """Of these keys, the ones that the file names, with their values."""
    return {key: getattr(spec, key) for key in keys if key in spec.model_fields_set}


def find(model: type[M], name: str) -> M:
    rows = model._default_manager
    if row := rows.filter(name=name).first():
        return row
    raise Refusal(
        f"There is no {model._meta.verbose_name} {name!r}.{nearest(name, rows.values_list('name', flat=True))}"
    )


def linked(spec: Spec, **models: type[Model]) -> dict[str, Any]:
    """Like `named`, for keys that name other rows."""
    links: dict[str, Any] = {}
    for key, value in named(spec, *models).items():
        if isinstance(value, list):
            links[key] = [find(models[key], name) for name in value]
        elif value is None:
            links[key] = None
        else:
            links[key] = find(models[key], value)
    return links


def refuse_repeats(kind: str, names: Iterable[str]) -> None:
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise Refusal(f"{kind}: {repeated[0]!r} is there twice.")


class Changes:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.console_edits: list[str] = []
        self.secrets: list[str] = []

    def sync(
        self,
        rows: QuerySet[M],
        identity: dict[str, Any],
        values: dict[str, Any],
        check: Callable[[M], None] | None = None,
        defaults: dict[str, list[Any]] | None = None,
    ) -> M:
        """Create or update the one row with this identity.

        `defaults` is for a key that has several: the values that a row can have though nobody chose them.
        """
        row = rows.filter(**identity).first() or rows.model(**identity)
        is_new, label = row._state.adding, _label(row)
        record = AppliedItem() if is_new else _record_of(row)
        for key, unchosen in (defaults or {}).items():
            if key in values and getattr(row, key) in unchosen:
                record.values.setdefault(key, _digest(getattr(row, key)))
        sets = {field.name for field in row._meta.many_to_many}
        left_behind = secrets_left_behind(row, values)
        changed = [key for key in values if key not in sets and self._set(row, key, values[key], record)]
        for key in left_behind:
            setattr(row, key, "")
            record.values.pop(key, None)
            changed.append(f"{key} (the earlier one is dropped)")
        if check:
            check(row)
        row.save()
        changed += [key for key in values if key in sets and self._set_members(row, key, values[key], record)]
        record.kind, record.item_id = row._meta.label_lower, str(row.pk)
        record.save()
        if is_new or changed:
            self.lines.append(f"created {label}" if is_new else f"changed {label}: {', '.join(changed)}")
        return row

    def drop_others(self, rows: QuerySet[Any], keep: list[Any]) -> None:
        """Delete the rows that an earlier file made and this one leaves out. Those made in the console stay."""
        for row in rows.exclude(pk__in=[each.pk for each in keep]):
            if (record := _record_of(row)).pk:
                if any(_is_edited(row, key, before) for key, before in record.values.items()):
                    self.console_edits.append(_label(row))
                self.lines.append(f"deleted {_label(row)}")
                record.delete()
                row.delete()

    def _set(self, row: Model, key: str, wanted: Any, record: AppliedItem) -> bool:
        is_different = _digest(getattr(row, key)) != _digest(wanted)
        # A key that no file has set yet counts as edited if it differs from its default.
        before = record.values.get(key) or _digest(getattr(type(row)(), key, None))
        if is_different and not row._state.adding and _is_edited(row, key, before):
            self.console_edits.append(f"{_label(row)} ({key})")
        setattr(row, key, wanted)
        record.values[key] = _digest(wanted)
        return is_different

    def _set_members(self, row: Model, key: str, members: list[Model], record: AppliedItem) -> bool:
        related = getattr(row, key)
        now, before = set(related.values_list("pk", flat=True)), set(record.values.get(key, []))
        wanted = {member.pk for member in members}
        if (before & wanted) - now:
            self.console_edits.append(f"{_label(row)} ({key})")
        result = (now - before) | wanted
        related.set(result)
        record.values[key] = sorted(wanted)
        return result != now


def _is_edited(row: Model, key: str, before: str | list[int]) -> bool:
    if isinstance(before, list):
        return set(getattr(row, key).values_list("pk", flat=True)) != set(before)
    return _digest(getattr(row, key)) != before


def _record_of(row: Model) -> AppliedItem:
    return AppliedItem.objects.filter(kind=row._meta.label_lower, item_id=str(row.pk)).first() or AppliedItem()


def _label(row: Model) -> str:
    kind = "eval" if row._meta.model_name == "eval" else row._meta.verbose_name  # as the file's key has it
    return f"{kind} {row}"


def _digest(value: Any) -> str:
    plain = value.pk if isinstance(value, Model) else value
    return keyed_digest("applied", json.dumps(plain, sort_keys=True, default=str))
