"""What the console's pages say, as plain values. Only this file and the owners' buttons know the markup."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

from tests.rehearsal.console import text_of

GAP, REJECTION = "Gap", "Rejection"


@dataclass(frozen=True)
class Row:
    """Of Write next, or of What needs you."""

    url: str
    summary: str
    """While this stays the same, so does what is behind it."""


@dataclass(frozen=True)
class Item:
    url: str
    kind: str
    """A gap, a rejection, or a finding's label."""
    title: str
    text: str = ""
    badges: tuple = ()
    questions: tuple = ()
    conversations: tuple = ()
    said_at: tuple = ()
    quotes: tuple = ()
    places: tuple = ()
    """(note, target) for each line under Where."""
    teams: tuple = ()
    is_proved: bool = False


def rows_to_write(home):
    rows = home.body.select("#write-next .k-work")
    return [
        Row(row.select_one("h3 a")["href"], re.sub(r"Last asked [^,]*?(?=\d+ gap)", "", text_of(row))) for row in rows
    ]


def rows_that_need(home):
    return [Row(row.select_one("a")["href"], text_of(row)) for row in home.body.select("#needs .k-need")]


def gaps_in(listing):
    return [url.partition("?")[0] for url in listing.links('#result_list tbody a[href*="/gapgroup/"]')]


def edits_on(home):
    return [url for url in home.links('a[href*="/answered/"]') if not url.endswith("/answered/")]


def item_on(page):
    badges, text = tuple(page.texts(".k-lead .k-badge")), text_of(page.body)
    common = {"url": page.path, "title": page.text(".k-title"), "text": text, "badges": badges}
    if "/gapgroup/" in page.path:
        return Item(kind=GAP, **common, **_of_gap(page, badges))
    if "/rejection/" in page.path:
        is_proved = "Catches it" in page.texts(".k-badge") and not page.offers("accept") and "Corrected" in text
        return Item(kind=REJECTION, **common, is_proved=is_proved)
    is_proved = "Fixed" in badges or page.text("#proof .k-badge").startswith("Passed")
    return Item(kind=badges[0], **common, **_of_finding(page), is_proved=is_proved)


def _after(page, tag, label):
    return [text_of(each.find_next_sibling()) for each in page.body.select(tag) if text_of(each).endswith(label)]


def _of_gap(page, badges):
    asked = [page.text(".k-title"), *_after(page, "dt", "Question"), *page.texts(".k-turn-user .k-text")]
    teams = next((line for line in page.texts("aside p") if line.startswith("Team: ")), "")
    checked = set(page.texts("#proof li .k-badge"))
    return {
        "questions": tuple(dict.fromkeys(asked)),
        "conversations": tuple(_after(page, "dt", "Conversation")),
        "teams": tuple(teams.removeprefix("Team: ").split(", ")),
        "is_proved": "Resolved" in badges and checked == {"Passing"},
    }


def _of_finding(page):
    times = re.findall(r"said, on (\d+ \w+ \d+, \d+:\d+) UTC", " ".join(page.texts("h3")))
    where = next((card for card in page.body.select(".k-card") if text_of(card.h2) == "Where"), None)
    lines = [text_of(line) for line in where.select("p.k-entry")] if where else []
    places = [re.match(r"(.+?)(?:, line \d+)?(?:: (.*))?$", line).groups("") for line in lines]
    return {
        "questions": (*_after(page, "h3", "The user asked"), *_after(page, "h2", "was asked")),
        "said_at": tuple(datetime.strptime(each, "%d %b %Y, %H:%M").replace(tzinfo=UTC) for each in times),
        "quotes": tuple(page.texts(".k-first .k-quote")),
        "places": tuple(places),
    }


def new_replies(page):
    """(question, reply) for each wording that the agent was asked again."""
    entries = [entry for entry in page.body.select("#proof div.k-entry") if entry.h3]
    return [(text_of(entry.h3), text_of(entry.select(".k-pair > div")[-1].select_one(".k-quote"))) for entry in entries]


def ticked_gaps(page):
    """(id, address, question, reply) for each gap that the page after an edit offers to resolve."""
    found = []
    for tick in page.body.select('input[name="gap"][checked]'):
        card = tick.find_parent("section")
        replies = [
            text_of(each.select_one(".k-quote")) for each in card.select(".k-pair > div") if " replied " in each.p.text
        ]
        url = card.select_one('a[href*="/gapgroup/"]')["href"]
        found.append((tick["value"], url, text_of(card.select_one(".k-text")), "".join(replies)))
    return found


def spot_checked_rate(progress):
    found = re.search(r"(\d+)% got a right answer", progress.text("#spot-checks"))
    return int(found[1]) / 100 if found else None
