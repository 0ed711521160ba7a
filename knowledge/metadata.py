"""What a note's front matter says about it."""

import re
from datetime import date, tzinfo
from typing import Any, NamedTuple

from kebivo.lib.dates import AmbiguousDate, NotADate, parse_moment
from knowledge.formats.converters import is_markdown_name
from knowledge.formats.markdown.front_matter import field_value
from knowledge.formats.markdown.note import ParsedNote

RETIRED = ("archived", "deprecated", "superseded")
_PERIOD = re.compile(r"(?:every )?(\d{1,5}|(?=[a-z]{3})) ?(d|w|m|q|y|)(?:ays?|eeks?|onths?|os?|uarters?|ears?|rs?)?")
_STYLED = re.compile(r"<(em|i|strong|b|u|code|span|mark|small|su[bp])(?: [^<>]*)?>(.*?)</\1>", re.IGNORECASE)
_DAYS = {"": 1, "d": 1, "w": 7, "m": 30, "q": 91, "y": 365}
_NAMED_PERIODS = {
    "daily": 1,
    "annual": 365,
    "never": 365_000,
    "weekly": 7,
    "monthly": 30,
    "quarterly": 91,
    "yearly": 365,
    "annually": 365,
}


class Facts(NamedTuple):
    title: str
    status: str
    owner: str
    updated: date | None
    date_fault: str
    review_every: int | None

    @property
    def is_live(self) -> bool:
        return self.status.lower() not in RETIRED


def is_written_as_markdown(path: str, *, holds_pages: bool) -> bool:
    """Only then has it front matter, and lines that a person can find."""
    return is_markdown_name(path) and not holds_pages


def text_of(value: Any) -> str:
    """A field as one short text. Obsidian often keeps a single value as a list of one."""
    while isinstance(value, list) and value:
        value = value[0]
    return value.strip()[:200].replace("\0", "") if isinstance(value, str) else ""


def unstyled(title: str) -> str:
    """Sites let a title hold tags such as <em>. One that is never closed may be the title's own words."""
    while (plain := _STYLED.sub(r"\2", title)) != title:
        title = plain
    return title


def facts_of(note: ParsedNote, zone: tzinfo) -> Facts:
    fields = note.fields or {}
    updated, fault = _updated(field_value(fields, "updated"), zone)
    owner = text_of(field_value(fields, "owner")).strip("[]@")
    title = unstyled(text_of(fields.get("title"))) or note.heading
    period = text_of(fields.get("review_every"))
    if period and _days(period) is None:
        unknown = f"`review_every` ({period[:40]}) is not a period; write it like `6 months`"
        fault = f"{fault}; {unknown}" if fault else unknown
    return Facts(title, text_of(fields.get("status")), owner, updated, fault, _days(period))


def is_stale(facts: Facts, *, today: date, limit: int, since: date | None = None) -> bool:
    """`since` stands in for the note's own date."""
    day = since or facts.updated
    return bool(facts.is_live and day and (today - day).days > (facts.review_every or limit))


def other_names(note: ParsedNote) -> list[str]:
    """Its aliases, permalink and slug."""
    names = []
    for key in ("aliases", "permalink", "slug"):
        value = field_value(note.fields or {}, key)
        if isinstance(value, str):
            names.append(value)
            if key == "aliases":  # Obsidian also takes them with commas between
                names += value.split(",")
        elif isinstance(value, list):
            names += map(text_of, value)
    return names


def _updated(value: Any, zone: tzinfo) -> tuple[date | None, str]:
    if value is None:
        return None, ""
    text = text_of(value.get("date") if isinstance(value, dict) else value).strip("[]")
    try:
        moment = parse_moment(text)
        return (moment.astimezone(zone) if moment.tzinfo else moment).date(), ""
    except AmbiguousDate:
        return None, f"`updated` ({text}) could be day first or month first; write it as year-month-day"
    except (NotADate, OverflowError):
        return None, f"`updated` ({text[:40] or 'a list'}) is not a date; write it as year-month-day"


def _days(text: str) -> int | None:
    """From a period like `30`, `every 6 months` or `quarterly`."""
    if period := _PERIOD.fullmatch(text.lower()):
        return int(period[1] or 1) * _DAYS[period[2]]
    return _NAMED_PERIODS.get(text.lower())
