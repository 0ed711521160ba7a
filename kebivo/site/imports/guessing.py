"""What a file is, and which of its columns holds what, wherever nobody has said."""

import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC
from itertools import islice
from typing import Any

from audit.conversations.formats.columns import ASKERS, HEADINGS, columns_of, squashed
from audit.conversations.formats.rows import Rows
from audit.conversations.log_files import records_in
from audit.conversations.recorder import Origin, Recorder
from audit.conversations.transcript import Transcript
from audit.conversations.turns import AgentTurn
from feedback.gaps.transfer.code_pages import other_code_page
from feedback.gaps.transfer.columns import is_date
from feedback.gaps.transfer.rows import Row, column_name, likely_headings, read_rows
from kebivo.lib.errors import Refusal
from kebivo.site.imports.values import FIELDS, LOG, PAIRS, QUESTIONS, TURNS, Choices, Preview

SAMPLED = 200
MOST_HEADINGS = 300
OF_QUESTIONS = {
    "question": f"{HEADINGS['question']} subject ticketsubject title summary shortdescription betreff description "
    f"{HEADINGS['text']} {ASKERS.partition(' user')[0]}",
    "created_at": f"{HEADINGS['time']} {HEADINGS['date']} opened openedat requested submitted",
    "user_reference": HEADINGS["user"],
    "tags": "tags labels",
    "conversation_id": f"{HEADINGS['conversation']} issuekey",
}
"""Any other field goes by its own name. Two files may both number their rows from 1, so `id` is no id."""
USUAL_HEADINGS = frozenset(
    [*" ".join([*OF_QUESTIONS.values(), HEADINGS["answer"], "role id status"]).split(), *FIELDS[QUESTIONS]]
) - {"a", "q"}


def settle(data: bytes, choices: Choices, preview: Preview) -> Choices:
    """Fills in what is missing from the choices, and says in the preview what the file was taken for."""
    titles, has_replies = _as_a_log(data)
    if titles - {Rows.title} and choices.kind in ("", LOG):
        preview.taken_for = f"Conversations in this format: {', '.join(sorted(titles))}"
        with suppress(Refusal):
            preview.headings = _headings(data, "")
        return replace(choices, kind=LOG, columns={})
    preview.asks_encoding = True
    encoding = choices.encoding or other_code_page(io.BytesIO(data))
    preview.asks_encoding = bool(encoding) or not _is_utf8(data)
    preview.headings = headings = _headings(data, encoding)
    kind = choices.kind or _kind(headings, has_replies=has_replies)
    guessed = _columns_for(kind, headings)
    when = "created_at" if kind == QUESTIONS else "time"
    if when in guessed and not guessed[when]:
        guessed[when] = _column_of_dates(data, headings, encoding)
    return replace(choices, kind=kind, encoding=encoding, columns=guessed | choices.columns)


def _kind(headings: list[str], *, has_replies: bool) -> str:
    if not (usual := columns_of(tuple(headings))):
        return LOG if has_replies else QUESTIONS
    if usual.has_pairs:
        return PAIRS if has_replies else QUESTIONS
    # Its speakers may have names in place of roles. Taken for questions, the agent's replies would become gaps.
    names_speakers = "conversation" in usual.headings and squashed(usual.headings["role"][0]) not in ("type", "source")
    return TURNS if has_replies or names_speakers else QUESTIONS


def log_records(data: bytes) -> Iterator[tuple[int, Any]]:
    return records_in(io.BytesIO(data), is_named_table=False)


def _as_a_log(data: bytes) -> tuple[set[str], bool]:
    """The formats that read its start, and whether an agent replies there."""
    transcript = Transcript(Recorder(name="", default=Origin("", 0), zone=UTC))
    turns = list(transcript.turns(islice(records_in(io.BytesIO(data), is_named_table=True), SAMPLED)))
    if not transcript.titles:  # such as a log with a time before each line's JSON
        turns = list(transcript.turns(islice(log_records(data), SAMPLED)))
    return transcript.titles, any(isinstance(turn, AgentTurn) for turn in turns)


def _is_utf8(data: bytes) -> bool:
    return "\ufffd" not in data.decode(errors="replace")


def _headings(data: bytes, encoding: str) -> list[str]:
    found = likely_headings(data, is_usual=lambda name: squashed(name) in USUAL_HEADINGS, encoding=encoding)
    return [name for name in found if len(name) <= 200 and name.isprintable()][:MOST_HEADINGS]


def _columns_for(kind: str, headings: list[str]) -> dict[str, str]:
    by_name = {squashed(heading): heading for heading in reversed(headings)}
    usual = columns_of(tuple(headings))
    if usual and kind == (PAIRS if usual.has_pairs else TURNS):
        found = {name: given[0] for name, given in usual.headings.items()}
        return {name: found.get(name, "") for name in FIELDS[kind]} | {"time": found.get("time", found.get("date", ""))}
    columns: dict[str, str] = {}
    for name in FIELDS[kind]:
        if kind == QUESTIONS:
            names = OF_QUESTIONS.get(name, "")
        else:
            names = OF_QUESTIONS.get({"time": "created_at"}.get(name, name)) or HEADINGS[name]
        fitting = (by_name.get(each) for each in (squashed(name), *names.split()))
        columns[name] = next((each for each in fitting if each and each not in columns.values()), "")
    return columns


def table_rows(data: bytes, heading: str, encoding: str) -> Iterator[Row]:
    """`heading` is one by which the header is known."""
    return read_rows(data, known=[heading], encoding=encoding, question=column_name(heading))


def _column_of_dates(data: bytes, headings: list[str], encoding: str) -> str:
    rows = list(islice(table_rows(data, headings[0], encoding), 20)) if headings else []
    dated = (name for name in headings if sum(is_date(str(row.values.get(name))) for row in rows) * 2 > len(rows))
    return next(dated, "")
