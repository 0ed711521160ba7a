"""The one matcher of phrases and numbers, for behaviour tests, rules, exceptions and evals.

Words and numbers match whole, in any letter case and spacing, and through Markdown. The three ways to ask differ only
in which way they may err, and each finds all that the one before it finds:

- `find_shown`, for what must be said, looks at what a reader sees.
- `find_phrase` also looks inside the markup, such as a link's target.
- `find_traces`, for what must not be said, also takes a word with an ending, and a part of an address or a long number.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice

from kebivo.nlp.quantities.numbers import parse_number
from kebivo.nlp.readings import folded, without_markup
from kebivo.nlp.spans import Span

MOST_PLACES = 1_000
SHORTEST_TRACE = 4
"""Fewer characters turn up inside addresses and long numbers by chance."""

Edge = Callable[[str, int], bool]
"""Whether a match may start, or end, at this place in a folded text."""

# A phrase that is about markup, a path or an address.
_HOLDS_MARKUP = re.compile(r"[*_`~<>\[\]/\\&@]|\w\.[a-z]")
# A number, a gap between two words, or any other character.
_PART = re.compile(r"(?P<number>\d+(?:[.,]\d+)*)|(?P<gap>(?<=[^\s-])[\s-]++(?=[^\s-]))|.", re.S)
_AMOUNT = re.compile(r"(?P<whole>[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*|0)(?:\.(?P<cents>\d+))?")
_THOUSANDS = re.compile(r"(?<=\d)(?=(?:\d{3})+$)")
_LONG_NUMBER = re.compile(r"\+?\(?\d(?:[ ()-]{0,2}\d){8,}")
_BETWEEN_DIGITS = r"[\s().-]{0,3}"
_NUMBER_BEFORE = re.compile(r"(?:\d[.,]|(?<![\w.)\]])\.)$")
_NUMBER_AFTER = re.compile(r"[.,]\d|(?:k|m|bn?)\b|\s(?:thousand|million|billion|bn)\b")
# Hebrew, Arabic, Thai, Lao, Tibetan, Burmese, Khmer, Chinese, Japanese and Korean don't set each word apart.
_UNSPACED = re.compile(
    "[\u0590-\u06ff\u0e00-\u109f\u1100-\u11ff\u1780-\u17ff\u2e80-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]"
)
_ENDING = re.compile(r"(?:e?s|(?<=e)d|(?<=\w{3})(?:[glmnprt]?(?:ed|ing)|ly|able|ity))(?![^\W\d_])")
_CODE = re.compile(r"[@/\\_=]|[a-z]\.[a-z]|[a-z]\d|\d[a-z]+\d")


def find_shown(text: str, phrase: str) -> list[Span]:
    if _HOLDS_MARKUP.search(phrase):
        return find_phrase(text, phrase)
    return _as_read(text, phrase, _starts_whole, _ends_whole)


def find_phrase(text: str, phrase: str) -> list[Span]:
    return _anywhere(text, phrase, _starts_whole, _ends_whole)


def find_traces(text: str, phrase: str) -> list[Span]:
    is_distinctive = len(phrase.strip()) >= SHORTEST_TRACE or "@" in phrase

    def starts(plain: str, at: int) -> bool:
        return _starts_whole(plain, at) or (is_distinctive and _is_inside_a_code(plain, at))

    def ends(plain: str, at: int) -> bool:
        has_an_ending = plain[at - 1].isalpha() and bool(_ENDING.match(plain, at))
        return _ends_whole(plain, at) or has_an_ending or (is_distinctive and _is_inside_a_code(plain, at))

    return _anywhere(text, phrase, starts, ends)


def _anywhere(text: str, phrase: str, starts: Edge, ends: Edge) -> list[Span]:
    spans = _as_read(text, phrase, starts, ends)
    if without_markup(text).text == text:
        return spans
    for span in _search(text, phrase, starts, ends):
        is_known = any(span.start < other.end and other.start < span.end for other in spans)
        if not is_known and not _is_part_of_a_number(text, span):
            spans.append(span)
    return sorted(spans)


def _is_part_of_a_number(text: str, span: Span) -> bool:
    """In "2**5**", the emphasis doesn't make the 5 a number of its own."""
    before, after = text[max(0, span.start - 5) : span.start + 1], text[span.end - 1 : span.end + 5]
    return bool(re.search(r"\d[.,]?\*+[.,]?\d$", before) or re.match(r"\d\*+[.,]?\d", after))


def _as_read(text: str, phrase: str, starts: Edge, ends: Edge) -> list[Span]:
    shown = without_markup(text)
    return [shown.in_source(span.start, span.end) for span in _search(shown.text, phrase, starts, ends)]


def _search(text: str, phrase: str, starts: Edge, ends: Edge) -> list[Span]:
    pattern = _pattern(phrase)
    if pattern is None:
        return []
    plain = folded(text)
    return [plain.in_source(*found) for found in islice(_matches(pattern, plain.text, starts, ends), MOST_PLACES)]


def _matches(pattern: re.Pattern[str], plain: str, starts: Edge, ends: Edge) -> Iterator[tuple[int, int]]:
    at = 0
    while found := pattern.search(plain, at):
        if starts(plain, found.start()) and ends(plain, found.end()):
            yield found.span()
            at = found.end()
        else:
            at = found.start() + 1


@lru_cache(maxsize=2_000)
def _pattern(phrase: str) -> re.Pattern[str] | None:
    """None for a phrase with nothing in it to see."""
    plain = folded(phrase).text.strip()
    if not plain:
        return None
    if _LONG_NUMBER.fullmatch(plain):
        return re.compile(_long_number(plain))
    pieces = []
    for part in _PART.finditer(plain):
        before, after = plain[: part.start()][-1:], plain[part.end() :][:1]
        if part["gap"]:
            is_beside_one_number = before.isdecimal() != after.isdecimal()  # 5 GB is 5GB
            pieces.append(r"[\s_-]*" if is_beside_one_number else r"[\s_-]+")
        elif part["number"]:
            pieces.append(_number(part[0], before, after))
        else:
            pieces.append(re.escape(part[0]))
    return re.compile("".join(pieces))


def _number(number: str, before: str, after: str) -> str:
    """£1,500 is also £1500, £ 1 500 and £1,500.00."""
    pattern = re.escape(number)
    if amount := _AMOUNT.fullmatch(number):
        pattern = _THOUSANDS.sub("[,' ]?", amount["whole"].replace(",", ""))
        if (amount["cents"] or "00") == "00":
            pattern += r"(?:\.00(?![.,]?\d))?"
        else:
            pattern += rf"\.{amount['cents']}"
    if before and unicodedata.category(before) == "Sc":
        pattern = rf"\s?{pattern}"
    if after == "%" or after.isalpha():
        pattern += r"\s?"
    return pattern


def _long_number(number: str) -> str:
    """A phone, card or account number, however it is grouped, and with or without a country's code."""
    import phonenumbers

    digits = re.sub(r"\D", "", number)
    any_country = rf"(?:\+|00)\d{{1,3}}{_BETWEEN_DIGITS}"
    trunk = f"0{_BETWEEN_DIGITS}"
    lead = f"(?:{any_country})?"
    if number.startswith("+"):
        try:
            country = str(phonenumbers.parse(number).country_code)
        except phonenumbers.NumberParseException:
            country = ""
        digits = digits.removeprefix(country).removeprefix("0")
        lead = rf"(?:(?:\+|00)?{country}{_BETWEEN_DIGITS})?(?:{trunk})?"
    elif digits.startswith("0"):
        digits = digits[1:]
        lead = f"(?:{any_country}(?:{trunk})?|{trunk})"
    return lead + _BETWEEN_DIGITS.join(digits)


def _starts_whole(plain: str, at: int) -> bool:
    if plain[at].isdecimal() and _NUMBER_BEFORE.search(plain, max(0, at - 2), at):
        return False
    return not _is_inside_a_word(plain, at)


def _ends_whole(plain: str, at: int) -> bool:
    if plain[at - 1].isdecimal():  # its unit may follow with no space
        return not (plain[at : at + 1].isdecimal() or _NUMBER_AFTER.match(plain, at))
    return not _is_inside_a_word(plain, at)


def _is_inside_a_word(plain: str, at: int) -> bool:
    pair = plain[max(0, at - 1) : at + 1]
    if len(pair) < 2 or _UNSPACED.search(pair):
        return False
    return all(char.isalpha() or char.isdecimal() or unicodedata.category(char).startswith("M") for char in pair)


def _is_inside_a_code(plain: str, at: int) -> bool:
    """An address, path, key or row of numbers, where nothing sets the parts apart."""
    before, after = plain[max(0, at - 100) : at], plain[at : at + 100]
    if not after or before[-1:].isspace():
        return False
    digits_before = before[len(before.rstrip("0123456789.,")) :]
    digits_after = after[: len(after) - len(after.lstrip("0123456789.,"))]
    if digits_before and digits_after:
        number = (digits_before + digits_after).strip(".,")
        return parse_number(number) is None or (number.isdecimal() and len(number) >= 7)
    if after[0].isalpha() and after[0] > "\u036f":  # beyond the Latin alphabet, words take too many endings to list
        return True
    return bool(_CODE.search("".join(before.split()[-1:]) + re.split(r"\s", after)[0]))
