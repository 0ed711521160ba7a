"""The words of each check's line: as the digest has them, which programs read too, or plainly for the console."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from audit.checks.behaviour import rotation
from audit.findings.kinds import KINDS
from audit.results import LEFT_WAITING, Flag, Result
from kebivo.lib.text import count
from knowledge.sites.names import TITLES, count_key
from knowledge.sites.unchecked import Unchecked

PLAIN_NOUNS = {
    "front matter fault": ("note with faulty details", "notes with faulty details"),
    "metric conflict": ("figure on which agents disagree", "figures on which agents disagree"),
    "broken citation": ("missing source", "missing sources"),
    "uncited claim": ("figure without a source", "figures without a source"),
    "read failure": ("note that an agent couldn't open", "notes that an agent couldn't open"),
    "unreadable log": ("unreadable file of conversations", "unreadable files of conversations"),
}
PLAIN_REASONS = {
    "none set up": "there are no tests yet",
    "no transcripts set up": "no conversations are connected yet",
    "no messages in the transcripts": "no messages in the conversations",
    "no new messages in the transcripts": "no new messages in the conversations",
    "some transcripts could not be read": "some conversations could not be read",
}
"""By a result's `skipped` or `caution`, as runs store them."""


class Tally:
    """Counts a result's flags by their codes, in the digest's words or in plain ones."""

    def __init__(
        self, flags: Sequence[Flag], *, show_new: bool, has_backlog: bool = False, is_plain: bool = False
    ) -> None:
        self.has_backlog, self.is_plain = has_backlog, is_plain
        self.found = Counter(flag.code for flag in flags)
        self.new = Counter(flag.code for flag in flags if show_new and flag.is_new)

    def of(self, *codes: str, one: str, many: str = "") -> str:
        """Like "3 broken links (1 new)". Empty when there are none."""
        found, new = sum(self.found[code] for code in codes), sum(self.new[code] for code in codes)
        if not found:
            return ""
        if self.is_plain:
            one, many = PLAIN_NOUNS.get(one, (one, many))
        return f"{count(found, one, many)} ({new:,} new)" if new else count(found, one, many)

    def say(self, words: str, *, plainly: str) -> str:
        return plainly if self.is_plain else words


def notes(result: Result, tally: Tally) -> str:
    total, stale = result.counts["notes"], tally.of("stale_note", one="stale", many="stale")
    faults = _listed(
        tally.of("front_matter_missing", "front_matter_invalid", one="front matter fault"),
        tally.of("broken_link", "broken_anchor", one="broken link"),
        tally.of("conflicting_notes", one="conflict"),
        tally.of("unreadable_note", one="unreadable", many="unreadable"),
    )
    if stale:
        parts = [_listed(faults, f"{stale} of {total:,}")]
    else:
        nothing = "nothing new" if tally.has_backlog else "nothing wrong"
        parts = [faults or nothing, f"{count(total, 'note')} checked"]
    if unread := result.counts.get("unread"):
        parts.append(f"{count(unread, 'document')} in other formats left unread")
    if titles := [title for name, title in TITLES.items() if count_key(name) in result.counts]:
        generators = " and ".join(re.sub("^A(?=n? )", "a", title) for title in titles)
        no_config = ", with no config found" if result.counts.get("site_config_missing") else ""
        parts.append(f"links read as in {generators}{no_config}")
    if unchecked := result.counts.get("links_unchecked"):
        reasons = {reason: number for reason in Unchecked if (number := result.counts.get(reason.count_key))}
        why = [f"{number:,} {reason}" if len(reasons) > 1 else reason for reason, number in reasons.items()]
        parts.append(f"{count(unchecked, 'link')} unchecked ({_listed(*why)})")
    if result.counts.get("conflicts_unchecked"):
        parts.append("conflicts not checked")
    if result.counts.get("conflicts_plain_only"):
        parts.append(f"only {tally.say('plain', plainly='obvious')} conflicts looked for")
    return "; ".join(parts)


def rules(result: Result, tally: Tally) -> str:
    codes = [code for code, kind in KINDS.items() if kind.check == "rules" and kind.is_event]
    nothing = "no new warnings" if tally.has_backlog else "no warnings"
    warnings, leaks = tally.of(*codes, one="warning") or nothing, tally.found["personal_data"]
    return _listed(
        f"{warnings} across {count(result.counts['messages'], 'message')}",
        f"{leaks:,} with personal data" if leaks else "",
        tally.of("unreadable_activity", one="unreadable log"),
        _unlisted(result),
    )


def drift(result: Result, tally: Tally) -> str:
    faults = _listed(
        tally.of("wrong_answer", one="wrong answer"),
        tally.of("conflicting_notes", one="conflict between notes", many="conflicts between notes"),
        tally.of("metric_conflict", one="metric conflict"),
        tally.of("broken_citation", one="broken citation"),
        tally.of("uncited_claim", one="uncited claim"),
        tally.of("read_failure", one="read failure"),
        _unlisted(result),
    )
    nothing = "nothing new" if tally.has_backlog else tally.say("none", plainly="nothing wrong")
    text = faults or f"{nothing} across {count(result.counts['messages'], 'message')}"
    if how := _how_answers_were_checked(result.counts, tally):
        text += f"; {how}"
    if unanswered := result.counts.get("unanswered"):
        text += f"; {count(unanswered, 'question')} went unanswered"
    return text


def _how_answers_were_checked(counts: Mapping[str, int], tally: Tally) -> str:
    judged, left = counts.get("answers_judged"), counts.get(LEFT_WAITING)
    others, kind = "other answers" if judged else "answers", tally.say("plain", plainly="obvious")
    return _listed(
        f"{count(judged, 'answer')} judged" if judged else "",
        f"{others} checked only for {kind} contradictions" if counts.get("answers_plain_only") else "",
        "with notes searched by keywords alone" if counts.get("answers_by_keywords") else "",
        f"{left:,} left for a judge that is now off" if left else "",
    )


def behaviour(result: Result, tally: Tally) -> str:
    text = f"{result.counts['passed']:,} of {result.counts['tests']:,} passing"
    if newly := tally.new["behaviour_failed"]:
        text += f", {newly:,} newly failing"
    if errors := sum(row["outcome"] == "error" for row in result.rows):
        text += f", {errors:,} could not run"
    if unproved := sum(row["outcome"] == rotation.UNPROVED for row in result.rows):
        text += f", {unproved:,} unproved"
    if wordings := rotation.in_words({key.removeprefix("wordings_"): number for key, number in result.counts.items()}):
        text += f"; fixes {wordings}"
    return text


def writes(result: Result, tally: Tally) -> str:
    total = result.counts["writes"]
    if not total and result.counts.get("baselines"):
        return tally.say(
            "took a baseline; changes show from the next run",
            plainly="this was the first look, so changes show from the next audit",
        )
    if not total:
        return tally.say("none", plainly="no note has changed")
    if unexplained := sum(row["source"] == "unexplained" for row in result.rows):
        if unexplained == total:
            return count(total, "unexplained change")
        return f"{count(total, 'change')}, {unexplained:,} unexplained"
    return tally.say(f"{total:,}, all from expected sources", plainly=f"{total:,} changed, all as expected")


def _unlisted(result: Result) -> str:
    unlisted, elsewhere = result.counts.get("unlisted"), result.counts.get("elsewhere")
    return _listed(
        f"{unlisted:,} more not listed" if unlisted else "",
        f"{elsewhere:,} listed under another knowledge base" if elsewhere else "",
    )


def _listed(*parts: str) -> str:
    return ", ".join(part for part in parts if part)
