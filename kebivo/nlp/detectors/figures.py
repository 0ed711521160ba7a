"""Amounts, counts, rates and limits, as against dates, times, versions, ids and list numbers."""

import re
from typing import NamedTuple

from kebivo.lib.dates import MONTH_NUMBERS
from kebivo.nlp.spans import word_set

CURRENCIES = {
    "$": "USD",
    "us$": "USD",
    "€": "EUR",
    "£": "GBP",
    "¥": "JPY",
    "₹": "INR",
    "a$": "AUD",
    "c$": "CAD",
    "ca$": "CAD",
}
CURRENCIES |= {code: code.upper() for code in word_set("usd eur gbp jpy inr aud cad chf sek nok dkk pln nzd cny brl")}
CURRENCIES |= {"dollars": "USD", "euros": "EUR", "euro": "EUR", "pounds": "GBP", "yen": "JPY", "francs": "CHF"}
SCALES = {
    "k": 1e3,
    "thousand": 1e3,
    "m": 1e6,
    "mn": 1e6,
    "mm": 1e6,
    "million": 1e6,
    "b": 1e9,
    "bn": 1e9,
    "billion": 1e9,
}
UNITS = word_set(
    "mg mcg µg g kg lb lbs oz ml l iu mmol km cm mm m mi ft kb mb gb tb mbps gbps ms s sec min mins h hr hrs x "
    "× kwh w °c °f "
    "second seconds minute minutes hour hours day days week weeks month months year years times people staff per "
    "seat seats user users item items unit units children litre litres metres miles characters cents p pp"
)
LABELS = word_set(
    "step steps version versions v section sections page pages p room floor order ticket invoice error code port line "
    "no number id ext extension chapter figure table tier level option item gate platform build release clause "
    "article rule phase stage question part row column ending http status iso rfc case ref reference issue sku pin "
    "suite unit building model type grade band form appendix paragraph bay desk route bus press dial call week sprint"
)
NOT_NOUNS = word_set(
    "is was has as its this us plus does shows says means unless across always gives needs takes works"
)
LINK_WORDS = word_set("and or to of in on at for with if the a an by from but then when that which until so")
ABOUT_THE_REPLY = word_set("steps things options ways questions reasons tips points suggestions ideas examples choices")

_NUMBER = r"\d{1,3}(?:[ \u202f'’]\d{3})+(?:[.,]\d\d?)?(?!\d)|\d+(?:[.,]\d+)*"
# Starting with a plain class lets the engine skip ahead to the next digit.
_CHUNK = re.compile(r"[0-9](?:[0-9]{0,2}(?:[ \u202f][0-9]{3})+(?![0-9]))?[^\s|]*")
_FIGURE = re.compile(
    rf"[(\[*_\"'~≈<>≤≥+−-]*(?P<currency>[a-z]{{0,2}}[$€£¥₹]|usd|eur|gbp)?(?P<number>{_NUMBER})"
    rf"(?P<range>[a-z%]?[–-][$€£]?(?!0)(?:{_NUMBER}))?(?P<glued>[%$€£×°µa-z]*)\+?(?P<tail>[/-][a-z][a-z/-]*)?[.,;:!?)\]*_\"'—]*(?:—.*|\[.*)?"
)
_NEXT = re.compile(r"[ *_]*([^\s|,.;:!?()*_]*)[ *_]*([^\s|,.;:!?()*_]*)[ *_]*([^\s|,.;:!?()*_]*)")
_QUANTITY = re.compile(
    r"\b(?:limit|total|count|max\w*|min\w*|rate|score|quota|balance|headcount|stock|number of|capacity|"
    r"allowance|average|"
    r"cap|capped|threshold|price|cost|ratio|size)\b[^.!?\n]{0,50}(?:\b(?:is|was|are|of|at|to|now)|[:=])[\s*_]*$"
)
_HEDGE = word_set("about around roughly approximately approx nearly almost circa some")


class Figure(NamedTuple):
    start: int
    end: int
    value: float
    tolerance: float
    """How far the true value may lie from it, given how it was rounded."""
    unit: str
    """A currency's code, "%", another unit, or empty for a bare number."""
    is_evident: bool
    """It is a figure by itself. A bare number is one only as some metric's value."""
    is_range: bool


def parse_number(text: str, *, is_scaled: bool = False) -> tuple[float, float] | None:
    """The value and the size of its last digit, in English or continental spelling. None for the likes of 1.2.3."""
    if text.isdecimal():
        return float(text), 1
    text = re.sub(r"[ \u202f'’]", "", text)
    if re.fullmatch(r"[1-9]\d{0,2}(?:,\d\d)*(?:,\d{3})+(?:\.\d+)?|\d+\.\d{1,2}|0\.\d+|\d+\.\d{4,}|\d+", text) or (
        is_scaled and re.fullmatch(r"\d+\.\d+", text)
    ):
        whole, _, decimals = text.replace(",", "").partition(".")
    elif re.fullmatch(r"\d{1,3}(?:\.\d{3})+(?:,\d+)?|\d+,\d{1,2}", text):
        whole, _, decimals = text.replace(".", "").partition(",")
    else:
        return None
    return float(f"{whole}.{decimals}0"), 10.0 ** -len(decimals)


def find_figures(prose: str) -> list[Figure]:
    figures = []
    for chunk in _CHUNK.finditer(prose):
        start = chunk.start()
        while start and chunk.start() - start < 12 and prose[start - 1] not in " \n\t|—":
            start -= 1
        parts = _FIGURE.fullmatch(prose[start : min(chunk.end(), start + 80)].lower())
        if parts and (figure := _figure(prose, start, chunk.end(), parts)):
            figures.append(figure)
    return figures


def _figure(prose: str, start: int, end: int, parts: re.Match[str]) -> Figure | None:
    lead = prose[max(0, start - 40) : start].rpartition("\n")[2]
    earlier = lead.replace("*", "").split()[-2:]
    previous = earlier[-1].lower().lstrip("(") if earlier else ""
    is_closed = parts[0][-1] in ".,;:!?)"
    following = [] if is_closed else [word.lower() for word in _NEXT.match(prose, end).groups() if word]  # type: ignore[union-attr]
    glued = parts["glued"]
    currency = CURRENCIES.get(parts["currency"] or "") or CURRENCIES.get(previous)
    scale = 1.0
    if glued in SCALES and (currency or glued == "k" or glued == "bn" or prose[start + parts.start("glued")] == "M"):
        scale, glued = SCALES[glued], ""
    elif following and following[0] in SCALES and (len(following[0]) > 2 or currency or following[0] == "k"):
        scale, following = SCALES[following[0]], following[1:]
    unit = glued or (parts["tail"] or "").lstrip("-") or (following[0] if following else "")
    is_percent = unit in ("%", "percent", "pct") or following[:2] == ["per", "cent"]
    currency = CURRENCIES.get(unit) or currency
    if not (number := parse_number(parts["number"], is_scaled=scale > 1 or is_percent)):
        return None
    if currency or is_percent:
        if is_percent and following and following[0] in ("sure", "certain", "right", "correct", "agree"):
            return None
        unit, is_evident = currency or "%", True
    elif _is_label(parts, lead, earlier, following, glued):
        return None
    else:
        unit = unit if unit in UNITS and unit != "per" else ""
        is_large = (scale > 1 and parts[0][:2] not in ("4k", "8k")) or number[0] >= 1000 > len(parts["number"]) > len(
            str(int(number[0]))
        )
        is_evident = bool(
            unit
            or is_large
            or _counts_something(following)
            or _QUANTITY.search(prose[max(0, start - 70) : start].lower())
        )
    is_hedged = previous in _HEDGE or parts[0][0] in "~≈"
    value, first = number[0] * scale, parts.start("currency" if parts["currency"] else "number")
    tolerance = _tolerance(value, number[1] * scale, is_hedged)
    return Figure(start + first, start + parts.end("glued"), value, tolerance, unit, is_evident, bool(parts["range"]))


def _is_label(parts: re.Match[str], lead: str, earlier: list[str], following: list[str], glued: str) -> bool:
    """A number that names or dates something, and measures nothing."""
    number, previous = parts["number"], earlier[-1] if earlier else ""
    word, after = previous.lower().strip("(.:"), following[0] if following else ""
    has_unit = glued in UNITS or after in UNITS or (parts["tail"] or "")[1:] in UNITS
    if (
        (glued and glued not in UNITS)
        or (parts["tail"] and not has_unit and parts["tail"][0] == "-")
        or (glued == "s" and len(number) == 4)
    ):
        return True
    if (
        (number[0] == "0" and number[1:2].isdigit())
        or (number.isdigit() and len(number) > 6)
        or (glued in ("g", "p", "h") and parts[0][:2] in ("3g", "4g", "5g"))
    ):
        return True
    if not lead.strip(" #>*-") and parts[0].rstrip("*")[-1] in ".)" and len(number) <= 2:
        return True
    if (
        after in ("am", "pm", "a", "p", "o'clock", "utc", "cet", "gmt")
        and len(number) <= 5
        and following[1:2] in ([], ["m"])
    ) or after in ("am", "pm"):
        return True
    is_day = len(number) <= 2 and (
        after in MONTH_NUMBERS or (word in MONTH_NUMBERS and previous[-1] not in ":," and not has_unit)
    )
    is_year = (
        len(number) == 4
        and "1900" <= number <= "2100"
        and number.isdigit()
        and not has_unit
        and word not in ("had", "to", "were", "was", "got")
    )
    if is_day or is_year or "ago" in following[1:] or (has_unit and word in ("last", "past", "next", "first", "wait")):
        return True
    if not ABOUT_THE_REPLY.isdisjoint(following[:2]) or (after.startswith("second") and word == "for"):
        return True
    if has_unit:
        return False
    is_named = (
        previous[:1].isupper() and previous[-1].isalpha() and len(earlier) > 1 and earlier[0][-1] not in ".!?:-•|"
    )
    is_labelled = word in LABELS and (previous[-1] != "." or word in ("no", "p", "v", "ext", "ref"))
    is_labelled &= word not in ("week", "order") or not _counts_something(following)
    return is_labelled or (
        (is_named and word not in ("i", "nps", "mrr", "arr") and not _counts_something(following[:1]))
        or [w.lower() for w in earlier] == ["ending", "in"]
    )


def _counts_something(following: list[str]) -> bool:
    """Whether a plural follows, perhaps after adjectives: 25 working days."""
    for word in following:
        if word in LINK_WORDS or word in NOT_NOUNS or not word.replace("-", "").isalpha():
            return False
        if word in UNITS or (word.endswith("s") and not word.endswith("ss")):
            return True
    return False


def _tolerance(value: float, step: float, is_hedged: bool) -> float:
    """Zeros at the end may be rounding: certainly after "about", and otherwise only by a little."""
    round_step = step
    while 0 < round_step * 10 <= value and value % (round_step * 10) == 0:
        round_step *= 10
    if is_hedged:
        return max(step / 2, min(round_step / 2, value * 0.1), value * 0.01)
    return max(step / 2, min(round_step / 2, value * 0.005) if step >= 1 else 0)


def values_in(text: str) -> set[float]:
    """Every number in a user's turn, however it is used."""
    plain = {number[0] for found in re.findall(_NUMBER, text) if (number := parse_number(found[:40]))}
    return plain | {figure.value for figure in find_figures(text)} if plain else plain
