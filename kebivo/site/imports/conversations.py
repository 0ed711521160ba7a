"""A file of conversations, read as any transcript is, and counted by the agent's replies."""

import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, tzinfo
from typing import Any

from audit.conversations.stream import Logs, TurnStream
from audit.conversations.turns import AgentTurn, Turn, UnreadableLog
from audit.quality.intake import take_in_past
from audit.quality.reader import Reader
from audit.quality.tally import as_number
from kebivo.core.models import Project
from kebivo.lib.errors import Refusal
from kebivo.lib.text import count
from kebivo.site.imports.doubts import WEIGHED, doubts_about
from kebivo.site.imports.guessing import log_records
from kebivo.site.imports.tables import table_records
from kebivo.site.imports.values import LOG, Choices, Preview
from kebivo.site.imports.wording import transcript_fault_in_words
from kebivo.site.models import Import
from knowledge.models import knowledge_base_for

DAY = 86_400
LOOKED_UP = 500
LABELS = ["The question", "The agent's reply", "When", "Who asked", "Agent", "Conversation"]
UNDATED = "The file doesn't say when these were asked, so all will count in this week's answer rate."
NO_GAPS = "“Find gaps in conversations” is off for this project, so these give an answer rate and no gaps."
SEEM_KNOWN = (
    "Kebivo already has replies from the very same times as most of these. "
    "If they are the same conversations with other columns chosen, they would count twice."
)
NO_REPLY = "Kebivo finds no reply of an agent's to a question in it."


def _records(data: bytes, choices: Choices, preview: Preview) -> Iterator[tuple[int, Any]]:
    return log_records(data) if choices.kind == LOG else table_records(data, choices, preview)


def _zone(project: Project) -> tzinfo:
    base = knowledge_base_for(project.pk)
    return base.zone if base else UTC


def _fits(moment: float, *, is_dated: bool) -> bool:
    """Among dated ones, a turn with no date would count in a week that it doesn't belong to."""
    return 0 < moment < time.time() + DAY if is_dated else True


def fill_preview(project: Project, data: bytes, choices: Choices, preview: Preview) -> None:
    zone, replies = _zone(project), list[AgentTurn]()
    for turn in TurnStream(Logs(paths=[], posted=lambda: _records(data, choices, preview), zone=zone), {}, since=0):
        if isinstance(turn, UnreadableLog) and (fault := transcript_fault_in_words(turn.cause)):
            preview.problems.insert(0, fault)
        elif isinstance(turn, AgentTurn) and turn.keys and turn.question:
            replies.append(turn)
    is_dated = bool(choices.columns.get("time")) or any(reply.time for reply in replies)
    kept = sorted((reply for reply in replies if _fits(reply.time, is_dated=is_dated)), key=lambda reply: reply.line)
    if misdated := len(replies) - len(kept):
        preview.left_out += misdated
        preview.problems.insert(0, f"{count(misdated, 'reply', 'replies')} had no date, or one in the future.")
    if not replies and preview.speakers:
        raise Refusal("Say above which name is the agent's. If no agent speaks in the file, choose “Questions”.")
    if not kept:
        raise Refusal("None of its dates can be used." if replies else NO_REPLY)
    preview.labels = LABELS
    for reply in kept:
        when = f"{datetime.fromtimestamp(reply.time, zone):%d %b %Y, %H:%M}" if is_dated else ""
        preview.show([reply.question, reply.text, when, reply.user, reply.agent or choices.agent, reply.session])
        if is_dated:
            preview.note_time(reply.time)
    known = _known(project, [as_number(reply.keys[0]) for reply in kept])
    preview.known, preview.new = len(known), len(kept) - len(known)
    preview.remarks += doubts_about([each.question for each in kept[:WEIGHED]], [each.text for each in kept[:WEIGHED]])
    if is_dated and _seem_known(project, [each for each in kept if as_number(each.keys[0]) not in known][:LOOKED_UP]):
        preview.remarks.append(SEEM_KNOWN)
    if not is_dated:
        preview.remarks.append(UNDATED)
    if not project.find_gaps:
        preview.remarks.append(NO_GAPS)


def _known(project: Project, keys: list[int]) -> set[int]:
    reader = Reader.of_project(project)
    batches = (keys[start : start + LOOKED_UP] for start in range(0, len(keys), LOOKED_UP))
    return {row.key for batch in batches for row in reader.replies(key__in=batch)}


def _seem_known(project: Project, new: list[AgentTurn]) -> bool:
    """Other columns give the same rows other keys, but the same times."""
    times = {datetime.fromtimestamp(reply.time, UTC) for reply in new}
    return len({row.said_at for row in Reader.of_project(project).replies(said_at__in=times)}) * 2 > len(times)


def store(
    upload: Import, data: bytes, choices: Choices, seen: Preview, progress: Callable[[int, int], None]
) -> list[str]:
    """Returns what the person should know."""
    project = upload.project
    total, now, is_dated = seen.new + seen.known, time.time(), seen.first is not None

    def adapt(turn: Turn) -> Turn | None:
        if not _fits(turn.time, is_dated=is_dated):
            return None
        turn.time, turn.agent = turn.time or now, turn.agent or choices.agent
        return turn

    taken = take_in_past(
        project,
        records=(record for _, record in _records(data, choices, Preview(headings=seen.headings))),
        zone=_zone(project),
        adapt=adapt,
        progress=lambda so_far: progress(min(so_far.replies, total), total),
        upload=upload.pk,
    )
    found = f"The file has {count(taken.questions, 'question')}. Small talk and disputes aren't counted as such."
    if not project.find_gaps:
        return [found, NO_GAPS]
    remarks = [found, f"{taken.misses:,} went unanswered, or were disputed or rated down. They are among your gaps."]
    if taken.unfiled:
        remarks.append(f"{taken.unfiled:,} of those were past the limit, and opened no gap. Upload the file in parts.")
    return remarks
