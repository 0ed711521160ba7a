"""The values in a sentence, each in its dimension's base unit."""

import re
from typing import NamedTuple

_DAY = 86_400
_UNITS: dict[str, dict[str, float]] = {
    "time": {
        "second sec": 1,
        "minute min": 60,
        "hour hr h": 3_600,
        "day night": _DAY,
        "week": 7 * _DAY,
        "fortnight": 14 * _DAY,
        "month": 30.4 * _DAY,
        "year": 365 * _DAY,
    },
    "data": {"byte": 1, "kb kilobyte": 1e3, "mb mib megabyte": 1e6, "gb gib gigabyte": 1e9, "tb tib terabyte": 1e12},
    "length": {"mm": 0.001, "cm": 0.01, "metre meter": 1, "km kilometre kilometer": 1e3, "mile mi": 1609.3},
    "weight": {"g gram": 1, "kg kilo kilogram": 1e3, "lb": 453.6, "tonne": 1e6},
    "share": {"% percent": 1},
    "USD": {"$ usd dollar": 1},
    "EUR": {"€ eur euro": 1},
    "GBP": {"£ gbp pound": 1, "p pence": 0.01},
    "JPY": {"¥ jpy yen": 1},
}
MONEY = ("USD", "EUR", "GBP", "JPY")
_UNIT = {
    name: (kind, size) for kind, units in _UNITS.items() for names, size in units.items() for name in names.split()
}
_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9}
_SPELT = dict(
    zip(
        "one two three four five six seven eight nine ten eleven twelve fourteen fifteen twenty thirty sixty ninety".split(),  # noqa: E501, SIM905
        (*range(1, 13), 14, 15, 20, 30, 60, 90),
        strict=True,
    )
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NUMBER = rf"(?:\d{{1,3}}(?:[,.]\d{{3}})+(?:[.,]\d\d?)?(?!\d)|\d{{1,15}}(?:[.,]\d{{1,6}})?|(?:{'|'.join(_SPELT)})\b)"
_VALUE = re.compile(
    r"(?<![\w.#/:-])(?:"
    r"(?P<hour>[012]?\d)(?:(?::(?P<minute>[0-5]\d))? ?(?P<half>[ap])\.?m\b|:(?P<minutes>[0-5]\d)\b)"
    r"|(?P<nth>[123]?\d)(?:st|nd|rd|th)\b"
    rf"|(?P<weekday>{'|'.join(_WEEKDAYS)})s?\b"
    rf"|(?P<sign>[$€£¥]|usd |eur |gbp )?(?P<low>{_NUMBER})(?: ?(?:-|–|to) ?[$€£¥]?(?P<high>{_NUMBER}))?(?![.:/-]?\d)"
    r"(?: ?(?P<scale>k|m|bn|thousand|million|billion)\b)?"
    r"(?:[ -]?(?P<working>business |working |calendar )?(?P<unit>[%$€£¥]|per cent\b|[a-z]+))?)"
)


class Quantity(NamedTuple):
    kind: str
    low: float
    high: float
    unit: float
    start: int
    end: int


def _number(text: str) -> float:
    if text in _SPELT:
        return _SPELT[text]
    if text.startswith("0") or not (grouped := re.fullmatch(r"(\d{1,3}(?:[,.]\d{3})+)(?:[.,](\d\d?))?", text)):
        return float(re.sub(r"[.,](?=.*[.,])", "", text).replace(",", "."))
    return float(f"{re.sub('[,.]', '', grouped[1])}.{grouped[2] or 0}")


def _point(found: re.Match[str]) -> tuple[str, float]:
    if found["weekday"]:
        return "weekday", _WEEKDAYS.index(found["weekday"])
    if found["nth"]:
        return "nth", int(found["nth"])
    hour = int(found["hour"]) % 12 + 12 * (found["half"] == "p") if found["half"] else int(found["hour"])
    return "clock", hour * 60 + int(found["minute"] or found["minutes"] or 0)


def _amount(found: re.Match[str]) -> Quantity | None:
    name = (found["sign"] or found["unit"] or "").replace(" ", "")
    kind, size = _UNIT.get(name) or _UNIT.get(name.removesuffix("s")) or ("count", 1)
    has_unit = kind != "count" and not found["sign"]
    end = found.end() if has_unit else max(found.end(part) for part in ("low", "high", "scale"))
    if kind == "count" and (found["low"] == "one" or re.fullmatch(r"(?:19|20)\d\d", found["low"])):
        return None
    if has_unit and found["working"] not in (None, "calendar "):
        kind = "working time"
    scale = size * _SCALES.get(found["scale"] or "", 1)
    low, high = sorted(_number(found[part] or found["low"]) * scale for part in ("low", "high"))
    return Quantity(kind, low, high, size, found.start(), end)


def quantities_in(lowered: str) -> list[Quantity]:
    quantities = []
    for found in _VALUE.finditer(lowered):
        if not found["low"]:
            kind, value = _point(found)
            quantities.append(Quantity(kind, value, value, 1, *found.span()))
        elif amount := _amount(found):
            quantities.append(amount)
    return quantities
