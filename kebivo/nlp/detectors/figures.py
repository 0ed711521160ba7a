"""Amounts, counts, rates and limits, as against dates, times, versions, ids and list numbers."""

import re
from typing import NamedTuple

from kebivo.lib.dates import MONTH_NUMBERS
from kebivo.nlp.quantities.numbers import NUMBER, SCALES, is_scale, parse_number
from kebivo.nlp.quantities.units import CURRENCIES, CURRENCY_SIGNS, PERCENT, UNITS
from kebivo.nlp.spans import word_set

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

# Starting with a plain class lets the engine skip ahead to the next digit.
_CHUNK = re.compile(r"[0-9](?:[0-9]{0,2}(?:[ \u202f][0-9]{3})+(?![0-9]))?[^\s|]*")
_FIGURE = re.compile(
    r"[(\[*_\"'~≈<>≤≥+−-]*"  # brackets, emphasis and signs
    rf"(?P<currency>[a-z]{{0,2}}[{CURRENCY_SIGNS}]|usd|eur|gbp)?(?P<number>{NUMBER})"  # us$1,200
    rf"(?P<range>[a-z%]?[–-][$€£]?(?!0)(?:{NUMBER}))?"  # the -20 of 10-20
    r"(?P<glued>[%$€£×°µa-z]*)\+?"  # the kg of 5kg
    r"(?P<tail>[/-][a-z][a-z/-]*)?"  # /month or -day
    r"[.,;:!?)\]*_\"'—]*(?:—.*|\[.*)?"  # punctuation, and a dash or footnote with no space before it
)
# Up to three words, as far as the next punctuation.
_NEXT = re.compile(r"[ *_]*([^\s|,.;:!?()*_]*)[ *_]*([^\s|,.;:!?()*_]*)[ *_]*([^\s|,.;:!?()*_]*)")
# "the limit for guests is", "total:"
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


class _Mention(NamedTuple):
    """A number among its neighbours."""

    parts: re.Match[str]
    glued: str
    """The letters straight after it, unless they are its scale."""
    lead: str
    """What is before it on its line."""
    earlier: list[str]
    """The last two words of that, as written."""
    previous: str
    following: list[str]
    """The next words, in lower case and without its scale."""
    after: str
    """The first of those."""


def find_figures(prose: str) -> list[Figure]:
    figures = []
    for chunk in _CHUNK.finditer(prose):
        start = chunk.start()  # and back to the start of its word, for a currency or bracket
        while start and chunk.start() - start < 12 and prose[start - 1] not in " \n\t|—":
            start -= 1
        parts = _FIGURE.fullmatch(prose[start : min(chunk.end(), start + 80)].lower())
        if parts and (figure := _figure(prose, start, chunk.end(), parts)):
            figures.append(figure)
    return figures


def _figure(prose: str, start: int, end: int, parts: re.Match[str]) -> Figure | None:
    lead = prose[max(0, start - 40) : start].rpartition("\n")[2]
    earlier = lead.replace("*", "").split()[-2:]
    previous = earlier[-1] if earlier else ""
    word_before = previous.lower().lstrip("(")
    currency = CURRENCIES.get(parts["currency"] or "") or CURRENCIES.get(word_before)
    is_capital_m = prose.startswith("M", start + parts.start("glued"))
    scale, glued, following = _scaled(parts["glued"], _words_after(prose, end, parts), bool(currency), is_capital_m)
    mention = _Mention(parts, glued, lead, earlier, previous, following, following[0] if following else "")
    unit = _unit(mention, currency)
    if not (number := parse_number(parts["number"], is_scaled=scale > 1 or unit == "%")):
        return None
    value, step = number
    if unit == "%" and mention.after in ("sure", "certain", "right", "correct", "agree"):
        return None
    is_money_or_rate = unit == "%" or unit.isupper()
    if not is_money_or_rate and _is_label(mention):
        return None
    is_evident = (
        bool(unit)
        or _is_large(parts, value, scale)
        or _counts_something(following)
        or _follows_a_quantity(prose, start)
    )
    is_hedged = word_before in _HEDGE or parts[0][0] in "~≈"
    tolerance = _tolerance(value * scale, step * scale, is_hedged)
    first = start + parts.start("currency" if parts["currency"] else "number")
    last = start + parts.end("glued")
    if scale > 1 and glued == parts["glued"] and (words := _NEXT.match(prose, end)):
        last = words.end(1)  # the scale is the next word: £1.2 million
    return Figure(first, last, value * scale, tolerance, unit, is_evident, bool(parts["range"]))


def _words_after(prose: str, end: int, parts: re.Match[str]) -> list[str]:
    if parts[0][-1] in ".,;:!?)" or not (found := _NEXT.match(prose, end)):
        return []
    return [word.lower() for word in found.groups() if word]


def _scaled(glued: str, following: list[str], has_currency: bool, is_capital_m: bool) -> tuple[float, str, list[str]]:
    """The scale, and then the glued letters and the following words without it."""
    if glued in SCALES:
        is_money = has_currency or _starts_with_currency(following)
        if is_scale(glued, is_money=is_money, is_capital_m=is_capital_m):
            return SCALES[glued], "", following
    if following and following[0] in SCALES:
        word, *rest = following
        if is_scale(word, is_money=has_currency or _starts_with_currency(rest)):
            return SCALES[word], glued, rest
    return 1.0, glued, following


def _starts_with_currency(words: list[str]) -> bool:
    return bool(words) and words[0] in CURRENCIES


def _unit(mention: _Mention, currency: str | None) -> str:
    name = mention.glued or (mention.parts["tail"] or "").lstrip("-") or mention.after
    if code := CURRENCIES.get(name, currency):
        return code
    if name in PERCENT or mention.following[:2] == ["per", "cent"]:
        return "%"
    return name if name in UNITS and name != "per" else ""


def _is_large(parts: re.Match[str], value: float, scale: float) -> bool:
    """12k, or 1,200: an id has no separators. 4K and 8K are screens."""
    if scale > 1 and parts[0][:2] not in ("4k", "8k"):
        return True
    return value >= 1000 and len(parts["number"]) > len(str(int(value)))


def _follows_a_quantity(prose: str, start: int) -> bool:
    return bool(_QUANTITY.search(prose[max(0, start - 70) : start].lower()))


def _is_label(mention: _Mention) -> bool:
    """A number that names or dates something, and measures nothing."""
    tail = mention.parts["tail"] or ""
    has_unit = mention.glued in UNITS or mention.after in UNITS or tail[1:] in UNITS
    word_before = mention.previous.lower().strip("(.:")
    return (
        _is_code(mention, has_unit)
        or _is_list_number(mention)
        or _is_time_of_day(mention)
        or _is_day_or_year(mention, word_before, has_unit)
        or _is_time_from_now(mention, word_before, has_unit)
        or _is_about_the_reply(mention, word_before)
        or (not has_unit and _follows_a_label(mention, word_before))
    )


def _is_code(mention: _Mention, has_unit: bool) -> bool:
    number, glued, tail = mention.parts["number"], mention.glued, mention.parts["tail"] or ""
    if glued and glued not in UNITS:  # 2FA, 3rd
        return True
    if tail.startswith("-") and not has_unit:  # 2-factor
        return True
    if glued == "s" and len(number) == 4:  # 1990s
        return True
    if glued in ("g", "p", "h") and mention.parts[0][:2] in ("3g", "4g", "5g"):
        return True
    is_padded = number[0] == "0" and number[1:2].isdigit()
    return is_padded or (number.isdigit() and len(number) > 6)


def _is_list_number(mention: _Mention) -> bool:
    starts_its_line = not mention.lead.strip(" #>*-")
    return starts_its_line and mention.parts[0].rstrip("*")[-1] in ".)" and len(mention.parts["number"]) <= 2


def _is_time_of_day(mention: _Mention) -> bool:
    if mention.after in ("am", "pm"):
        return True
    if mention.after not in ("a", "p", "o'clock", "utc", "cet", "gmt"):  # the words end at the point of a.m.
        return False
    return len(mention.parts["number"]) <= 5 and mention.following[1:2] in ([], ["m"])


def _is_day_or_year(mention: _Mention, word_before: str, has_unit: bool) -> bool:
    number = mention.parts["number"]
    if len(number) <= 2:
        follows_a_month = word_before in MONTH_NUMBERS and mention.previous[-1] not in ":,"
        return mention.after in MONTH_NUMBERS or (follows_a_month and not has_unit)
    could_be_a_year = len(number) == 4 and number.isdigit() and "1900" <= number <= "2100"
    return could_be_a_year and not has_unit and word_before not in ("had", "to", "were", "was", "got")


def _is_time_from_now(mention: _Mention, word_before: str, has_unit: bool) -> bool:
    """3 days ago; the last 30 days."""
    return "ago" in mention.following[1:] or (has_unit and word_before in ("last", "past", "next", "first", "wait"))


def _is_about_the_reply(mention: _Mention, word_before: str) -> bool:
    """Here are 3 options; hold the button for 5 seconds."""
    if not ABOUT_THE_REPLY.isdisjoint(mention.following[:2]):
        return True
    return mention.after.startswith("second") and word_before == "for"


def _follows_a_label(mention: _Mention, word_before: str) -> bool:
    """Step 3; Windows 11; the card ending in 4242."""
    if word_before in LABELS:
        ends_a_sentence = mention.previous[-1] == "." and word_before not in ("no", "p", "v", "ext", "ref")
        is_a_count = word_before in ("week", "order") and _counts_something(mention.following)  # order 20 chairs
        if not ends_a_sentence and not is_a_count:
            return True
    if _follows_a_name(mention) and word_before not in ("i", "nps", "mrr", "arr"):
        return not _counts_something(mention.following[:1])
    return [word.lower() for word in mention.earlier] == ["ending", "in"]


def _follows_a_name(mention: _Mention) -> bool:
    """A word with a capital that isn't the first of its sentence."""
    is_capitalised = mention.previous[:1].isupper() and mention.previous[-1].isalpha()
    return is_capitalised and len(mention.earlier) > 1 and mention.earlier[0][-1] not in ".!?:-•|"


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
    if step < 1:
        return step / 2
    return max(step / 2, min(round_step / 2, value * 0.005))


def values_in(text: str) -> set[float]:
    """Every number in a user's turn, however it is used."""
    plain = {number[0] for found in re.findall(NUMBER, text) if (number := parse_number(found[:40]))}
    if not plain:
        return set()
    return plain | {figure.value for figure in find_figures(text)}
