"""Plain text, figures, and whether a reply holds a fact."""

import re
from typing import NamedTuple

FRONT_MATTER = re.compile(r"\A---\n(.*?)\n---\n", re.S)
FILLERS = """a about am an and any are as at be been but by can could did do does for from get got had has have how i if
    im in into is it its just m me much many my need of on or our s should so t that the their them then there they this
    to us was we were what whats when where which who why will with would you your"""
STOP_WORDS = frozenset(FILLERS.split())
FIGURE = re.compile(r"(?<![\w.,:/-])([£$€]?)(\d{1,3}(?:,\d{3})+|\d{1,3})(?![.,:/-]?\d)(%| [a-z]{3,}|(?!\w))")
SHARE_OF_A_FACT = 0.75


def plain(markdown):
    text = re.sub(r"\{%.*?%\}|\{\{.*?\}\}|<!--.*?-->|</?[a-zA-Z][^>]*>", "", markdown, flags=re.S)
    text = re.sub(r"!?\[([^\]]*)\]\((?:[^()]|\([^()]*\))*\)", r"\1", text)
    return " ".join(re.sub(r"[*`]|\[\[|\]\]|(?<!\w)_|_(?!\w)", "", text).split())


def words(text):
    return re.findall(r"\d+(?:[.,]\d+)*|[^\W\d_]+", text.lower())


def key_words(text):
    return [word for word in dict.fromkeys(words(text)) if word not in STOP_WORDS]


def sentences(text):
    return [each for each in re.split(r"(?<=[.!?])\s+(?=[A-Z0-9“\"])", text) if each]


def contains(text, part):
    """Word for word, whatever the markup."""
    return f" {' '.join(words(plain(part)))} " in f" {' '.join(words(plain(text)))} "


def holds(reply, fact):
    """It has all the fact's numbers, and most of its other key words."""
    said, needed = set(words(reply)), key_words(fact) or words(fact)
    if any(word[0].isdigit() and word not in said for word in needed):
        return False
    return sum(word in said for word in needed) >= SHARE_OF_A_FACT * len(needed)


class Figure(NamedTuple):
    currency: str
    number: str
    unit: str

    def __str__(self):
        return "".join(self)

    @property
    def raised(self):
        value = int(self.number.replace(",", ""))
        return self._replace(number=f"{value + max(1, value // 3):,}")

    def replaced_by(self, other, text):
        """Everywhere, as an owner would, also where the unit is singular or on the next line."""
        unit = re.escape(self.unit.strip().removesuffix("s")) if not self.currency else ""
        pattern = rf"(?<![\w.,:/-]){re.escape(self.currency + self.number)}(?![.,]?\d)(?=[\s*_-]*{unit})"
        return re.sub(pattern, lambda _: other.currency + other.number, text)


def figures(text):
    """Amounts, and not names such as "step 1" or times of day."""
    found = [Figure(*parts) for parts in FIGURE.findall(text)]
    found = [each._replace(unit="") if each.currency or each.unit.strip() in STOP_WORDS else each for each in found]
    return [each for each in found if (each.currency or each.unit) and each.number not in ("0", "1")]
