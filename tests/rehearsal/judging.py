"""What an item that Kebivo shows is really about. It is pure, and owners never see its answers about faults."""

import re
from datetime import date, timedelta

from tests.rehearsal import links, texts
from tests.rehearsal.pages import GAP, REJECTION
from tests.rehearsal.records import (
    CHANGED,
    CONTRADICTION,
    LEAK,
    MISSING,
    NOISE,
    REAL,
    REJECTED,
    RENAMED,
    REVERTED,
    RIGHT,
    UNKNOWN,
)

WRONG_ANSWER, PERSONAL_DATA, DEAD_CITATION = "Wrong answer", "Personal data", "Missing source"
CONFLICT, STALE = "Notes disagree", "Stale note"
LINKS = ("Broken link", "Broken heading link")
TESTS = ("Failed test", "Fix not proved")
NEVER_SO = ("Figure without a source", "Key figure without a source", "Model name", "Server path", "Unexplained change")
"""The agent always names its source, says only what the notes do, and writes nothing."""
IN_ANSWERS = (MISSING, CHANGED, CONTRADICTION, REVERTED)
STALE_AFTER = timedelta(90)


def evidence(item, exchanges, *, now, closed_at=None):
    """The replies that the item points at. Of one that came back, only those since it was closed."""
    is_tested = item.kind in TESTS or (item.kind == GAP and closed_at)
    return [
        each
        for each in exchanges
        if (closed_at is None or each.at > closed_at)
        and (
            (each.conversation in item.conversations or each.at in item.said_at)
            if each.is_staff
            else is_tested and now - each.at < timedelta(1) and each.question[:100] in item.text
        )
    ]


def judge(item, replies, *, faults, files, today):
    """Its verdict, and the numbers of the planted faults that it is about."""
    about = tuple(fault.number for fault in faults if _is_about(item, fault, replies))
    return (REAL if about else _verdict(item, replies, files, today)), about


def _is_about(item, fault, replies):
    shows = any(fault.number in reply.faults for reply in replies)
    if item.kind in (GAP, WRONG_ANSWER, *TESTS):
        failed = [reply for reply in replies if reply.outcome != RIGHT or item.kind == WRONG_ANSWER]
        return fault.kind in IN_ANSWERS and any(fault.number in reply.faults for reply in failed)
    if item.kind == PERSONAL_DATA:
        return shows and fault.kind == LEAK
    if item.kind == DEAD_CITATION:
        return shows and fault.kind == RENAMED
    if item.kind == REJECTION:
        return fault.kind == REJECTED and fault.text in item.text
    if item.kind in LINKS:
        return any(note == source and _is_same(shown, to) for note, shown in item.places for source, to in fault.links)
    if item.kind == CONFLICT and fault.figures and any(path in item.text for path in fault.changes):
        old, new = ([quote for quote in item.quotes if each.number in texts.words(quote)] for each in fault.figures)
        return bool(old and new)
    return False


def _is_same(shown, target):
    return target.partition("#")[0].strip("/") in shown


def _verdict(item, replies, files, today):
    if item.kind in (GAP, WRONG_ANSWER, *TESTS) and replies:
        return REAL if any(reply.outcome != RIGHT for reply in replies) else NOISE
    if item.kind == DEAD_CITATION and replies:
        return REAL if any(reply.is_citation_dead for reply in replies) else NOISE
    if item.kind in NEVER_SO or (item.kind == PERSONAL_DATA and replies):
        return NOISE
    if item.kind in LINKS:
        return _of_links(item.places, files)
    if item.kind == STALE and item.places:
        updated = re.search(r"^updated: *(\d{4}-\d\d-\d\d)", files.get(item.places[0][0], ""), re.M)
        return REAL if updated and today - date.fromisoformat(updated[1]) >= STALE_AFTER else UNKNOWN
    return UNKNOWN


def _of_links(places, files):
    known = [(note, target) for note, target in places if note in files and target and "{" not in target]
    if not known:
        return UNKNOWN
    return REAL if any(links.is_broken(target, note, files) for note, target in known) else NOISE
