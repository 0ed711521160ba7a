"""Currencies and units, by their names in lower case."""

from typing import NamedTuple

from kebivo.nlp.spans import word_set

# Each currency's code is a name for it too.
_CURRENCY_NAMES = {
    "USD": "$ us$ dollar dollars",
    "EUR": "€ euro euros",
    "GBP": "£ pound pounds",
    "JPY": "¥ yen",
    "INR": "₹",
    "AUD": "a$",
    "CAD": "c$ ca$",
    "CHF": "francs",
    **dict.fromkeys(("SEK", "NOK", "DKK", "PLN", "NZD", "CNY", "BRL"), ""),
}
MONEY = tuple(_CURRENCY_NAMES)
CURRENCIES = {name: code for code, names in _CURRENCY_NAMES.items() for name in (code.lower(), *names.split())}
CURRENCY_SIGNS = "$€£¥₹"
PERCENT = ("%", "percent", "per cent", "pct")

_DAY = 86_400
_SIZES: dict[str, dict[str, float]] = {
    "time": {
        "ms": 0.001,
        "second seconds sec secs": 1,
        "minute minutes min mins": 60,
        "hour hours hr hrs h": 3_600,
        "day days night nights": _DAY,
        "week weeks": 7 * _DAY,
        "fortnight fortnights": 14 * _DAY,
        "month months": 30.4 * _DAY,
        "year years": 365 * _DAY,
    },
    "data": {
        "byte bytes": 1,
        "kb kbs kilobyte kilobytes": 1e3,
        "mb mbs mib megabyte megabytes": 1e6,
        "gb gbs gib gigabyte gigabytes": 1e9,
        "tb tbs tib terabyte terabytes": 1e12,
    },
    "length": {
        "mm": 0.001,
        "cm": 0.01,
        "ft": 0.3048,
        "m metre metres meter meters": 1,
        "km kms kilometre kilometres kilometer kilometers": 1e3,
        "mi mile miles": 1609.3,
    },
    "weight": {
        "mcg µg": 1e-6,
        "mg": 0.001,
        "g gram grams": 1,
        "oz": 28.35,
        "lb lbs": 453.6,
        "kg kgs kilo kilos kilogram kilograms": 1e3,
        "tonne tonnes": 1e6,
    },
    "volume": {"ml": 0.001, "l litre litres": 1},
    "GBP": {"p pence": 0.01},
}
# These convert to no other. "s" is here since it as often makes a plural, as in 1990s.
_UNCONVERTED = word_set(
    "iu mmol mbps gbps s x × kwh w °c °f times people staff per seat seats user users item items unit units children "
    "characters cents pp"
)


class Measure(NamedTuple):
    kind: str
    size: float
    """In the kind's base unit."""


_CONVERTED = {
    name: Measure(kind, size)
    for kind, sizes in _SIZES.items()
    for names, size in sizes.items()
    for name in names.split()
}
UNITS = _UNCONVERTED | frozenset(_CONVERTED)
"""The words, other than currencies and percent, that make a number a measurement."""


def measure_of(name: str) -> Measure | None:
    if name in CURRENCIES:
        return Measure(CURRENCIES[name], 1)
    if name in PERCENT:
        return Measure("share", 1)
    return _CONVERTED.get(name)
