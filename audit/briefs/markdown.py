"""Words a brief as Markdown. Whatever anyone else wrote goes through `_text`, so it stays text anywhere."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar
from uuid import UUID

from audit.briefs.drafting import Line
from audit.briefs.gathering import MOST_WORDINGS, Item, Unverified
from audit.fixes.suggesting import ADVICE
from audit.models import Draft
from feedback.gaps.deleted_notes import WRITTEN_SINCE, advice_on
from feedback.gaps.models import Cause, GapWork
from kebivo.core.links import console_path
from kebivo.lib.text import count, one_line
from knowledge.formats.writing import escaped, link
from knowledge.note_pages import place_path

K = TypeVar("K")
LONGEST = 2_000
MOST_ANSWERS = 3
IN_DOUBT = (Cause.STALE, Cause.CONFLICT, Cause.DISPUTED)


@dataclass(frozen=True)
class Brief:
    title: str
    items: Sequence[Item]
    drafts: Mapping[UUID, Draft]
    remarks: Sequence[str]
    """On what it leaves out."""


def _text(words: str, limit: int = LONGEST) -> str:
    return escaped(one_line(words, limit)).replace("~", r"\~")


def _quote(words: str) -> str:
    paragraphs = filter(None, map(_text, words[: LONGEST + 1].splitlines()))
    return "> " + "\n>\n> ".join(paragraphs) + (" …" if len(words) > LONGEST else "")


def _by(key: Callable[[Item], K], items: Sequence[Item]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def as_markdown(brief: Brief, *, site: str) -> str:
    """`site` goes before the path of each of the console's pages."""
    return f"# Brief: {_text(brief.title, 200)}\n\n{body_of(brief, site=site)}"


def body_of(brief: Brief, *, site: str) -> str:
    blocks = list(brief.remarks)
    for of_note in _by(lambda item: item.work and (item.work.note_id or item.work.cause), brief.items):
        is_mixed = len(_by(_cause, of_note)) > 1
        blocks += _work(of_note, site, is_mixed=is_mixed)
        for of_heading in _by(lambda item: item.quoted and item.quoted.passage.heading, of_note):
            blocks += _section(of_heading, brief.drafts, site, is_mixed=is_mixed)
    return "\n\n".join(blocks) + "\n"


def _cause(item: Item) -> str:
    return item.work.cause if item.work else ""


def _advice(work: GapWork) -> str:
    return f"{work.get_cause_display()}. {ADVICE.get(Cause(work.cause), '')}".strip()


def _work(items: Sequence[Item], site: str, *, is_mixed: bool) -> Iterator[str]:
    """Where one note needs several kinds of work, each stands with its questions, so a passage is quoted once."""
    work, note = items[0].work, items[0].note
    if work is None:
        yield "## Resolved or dismissed"
        return
    kinds = ", ".join(dict.fromkeys(str(item.work) for item in items))
    yield f"## {kinds}" + (f": {_text(str(note), 200)}" if note else "")
    deleted = (item.deleted_note for item in items if _cause(item) not in WRITTEN_SINCE)
    yield from (advice_on(_text(path, 300)) for path in dict.fromkeys(deleted) if path)
    if not is_mixed:
        yield _advice(work)
    if note:
        label = "Closest note" if work.cause not in (*IN_DOUBT, Cause.MISSED) else "Note to change"
        facts = [f"{label}: {link(_text(note.path), site + console_path(note))}"]
        if note.edit_address:
            facts.append(f"Edit it: {link(_text(note.edit_address), note.edit_address)}")
        else:
            facts.append("Edit it where you keep your notes. Kebivo has no edit link for it.")
        if note.address:
            facts.append(f"The original: {link(_text(note.address), note.address)}")
        yield "\n".join(f"- {fact}" for fact in facts)
    elif work.note:
        owner = f"the team “{_text(work.note.team.name)}”" if work.note.team else "no team"
        yield f"The closest note belongs to {owner}, so it isn't quoted here."
    elif work.cause == Cause.UNCOVERED:
        yield "No note seems close to it, so it may need a new one."


def _section(items: Sequence[Item], drafts: Mapping[UUID, Draft], site: str, *, is_mixed: bool) -> Iterator[str]:
    first, level = items[0], "###"
    if first.quoted:
        heading = first.quoted.passage.heading
        yield f"### Under “{_text(heading, 300)}”" if heading else "### Under no heading"
        level = "####"
    yield f"{level} What people asked"
    for alike in _by(_cause, items):
        if is_mixed and (work := alike[0].work):
            yield f"**{work}.** {_advice(work)}"
        yield "\n".join(line for item in alike for line in _questions(item, site))
    if first.note:
        yield f"{level} What the note says now"
        yield from _what_it_says(items, site)
    if any(item.answers for item in items):
        yield f"{level} Unverified answers"
        yield "Nobody has checked these. Confirm each before it goes into a note."
        for item in items:
            yield from _answers(item, names_question=len(items) > 1)
    if drafted := [item for item in items if item.gap.pk in drafts]:
        yield f"{level} Draft"
        for item in drafted:
            yield f"**{_text(item.gap.question, 300)}**"
            yield from _draft(item, drafts[item.gap.pk])


def _questions(item: Item, site: str) -> Iterator[str]:
    gap = item.gap
    yield f"- {_text(gap.question)} ({link('asked ' + count(gap.occurrence_count, 'time'), site + console_path(gap))})"
    for wording in item.wordings[:MOST_WORDINGS]:
        yield f"  - {_text(wording, 500)}"
    if len(item.wordings) > MOST_WORDINGS:
        yield "  - *The gap's page has more wordings.*"


def _what_it_says(items: Sequence[Item], site: str) -> Iterator[str]:
    if (quoted := items[0].quoted) is None:
        yield "The note has just changed. Look again in a few minutes."
        return
    passages = {passage.pk: passage for item in items for passage in item.section}
    yield "\n>\n".join(_quote(passages[pk].quoted) for pk in sorted(passages))
    more = " It says more under this heading." if all(item.is_section_cut for item in items) else ""
    yield (
        link(f"Go to {items[0].place or 'this passage'}", site + place_path(quoted.note, quoted.passage.line))
        + f".{more}"
    )


def _answers(item: Item, *, names_question: bool) -> Iterator[str]:
    about = f", on “{_text(item.gap.question, 120)}”" if names_question else ""
    for answer in item.answers[:MOST_ANSWERS]:
        yield f"**Unverified.** {answer.speaker}{about}{_reference(answer)}:"
        yield _quote(answer.text)
    if len(item.answers) > MOST_ANSWERS:
        yield "*The gap's page has more.*"


def _reference(answer: Unverified) -> str:
    return f" (said to come from {_text(answer.reference, 300)})" if answer.reference.strip() else ""


def _draft(item: Item, draft: Draft) -> Iterator[str]:
    if draft.state == Draft.State.FAILED:
        yield f"*No draft was made. {_text(draft.problem)}*"
    elif draft.state == Draft.State.WAITING:
        yield "*The draft isn't ready yet.*"
    lines = list(map(Line._make, draft.lines))
    for line in lines:
        yield f"**\\[BLANK: {_text(line.text)}\\]**" if line.source is None else _text(line.text)
    if sources := dict.fromkeys(item.sources[line.source].name for line in lines if line.source is not None):
        doubt = " The note is in doubt, so check each sentence." if item.work and item.work.cause in IN_DOUBT else ""
        yield f"*Quoted from {'; '.join(_text(name, 300) for name in sources)}.{doubt}*"
