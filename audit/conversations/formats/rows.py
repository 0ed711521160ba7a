"""A table with a turn, or a question and its answer, on each row. Flat JSON objects are rows too."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from audit.conversations.formats.base import Format, Record
from audit.conversations.formats.columns import Columns, TableRow, columns_in, squashed
from audit.conversations.formats.payloads import asked_in, decoded, reply_in, sources_in
from audit.conversations.formats.row_times import RowTimes
from audit.conversations.formats.thumbs import Scale, thumb_in_words
from audit.conversations.recorder import Origin, Recorder, forget_oldest
from audit.conversations.spool import Spool
from audit.conversations.turns import ROLES, AgentTurn, key_of

STAFF = "humanagent liveagent supportagent admin teammate staff support advisor"
SPEAKERS = (
    {squashed(name): role for name, role in ROLES.items()}
    | dict.fromkeys(("enduser", "visitor", "contact", "lead", "client", "guest", "requester", "employee"), "user")
    | dict.fromkeys(("inbound", "incoming", "question"), "user")
    | dict.fromkeys(("aiagent", "aiassistant", "virtualagent", "virtualassistant", "agentbot", "copilot"), "assistant")
    | dict.fromkeys(("outbound", "outgoing", "answer"), "assistant")
    | dict.fromkeys(STAFF.split(), "human_agent")
    | dict.fromkeys(("note", "internalnote", "activity", "event"), "other")
)
NOTHING = ("null", "NULL", "None", "nan", "NaN", "N/A", "#N/A", "\\N")


class _Row(NamedTuple):
    line: int
    cells: dict[str, Any]
    """By field."""


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return "" if value.strip() in NOTHING else value.strip()
    return "" if value is None else value


def _fields(record: Record, columns: Columns) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for field, headings in columns.headings.items():
        given = [cell for heading in headings if (cell := _cell(record.get(heading))) != ""]
        if field == "role":  # `sender` may hold a name, and `type` the role
            given.sort(key=lambda cell: squashed(str(cell)) not in SPEAKERS)
        elif field == "comment":  # `feedback` may hold a thumb or words
            given = [cell for cell in given if thumb_in_words(cell) is None and re.search(r"[^\W\d]", str(cell))]
        elif field == "rating":
            given = [cell for cell in [_cell(record.get(headings[0]))] if cell != ""]
        if given:
            is_plain = field not in ("question", "answer", "text", "sources", "rating", "comment", "human_answer")
            cells[field] = str(given[0])[:256].replace("\0", "") if is_plain else given[0]
    time, date = cells.get("time", ""), cells.pop("date", "")
    cells["time"] = f"{date} {time}" if date and re.match(r"\d\d?:\d\d", time) else time or date
    return cells


def _words(cell: Any, role: str) -> str:
    """A cell may hold a whole request or response."""
    if isinstance(cell, str) and not cell.startswith(("{", "[")):
        return cell
    found = "".join(message.text for message in asked_in(cell)[-1:]) if role == "user" else reply_in(cell)
    return found or ("" if isinstance(cell, dict | list) else str(cell))


def _sources(cell: Any) -> list[str]:
    if not isinstance(cell := decoded(cell), str):
        return sources_in(cell)
    parts = [part.strip() for part in re.split(r"[\n;|]|,\s+|,(?=\D)", cell)]
    are_places = all(re.search(r"://|\.[a-z]{2,4}(?:#\S*)?$|^\S*$", part) for part in parts)
    return sources_in(parts if are_places else cell)


class Rows(Format):
    title = "CSV"
    reads_rows = True

    def __init__(self, recorder: Recorder) -> None:
        super().__init__(recorder)
        self.rows: Spool[_Row] = Spool()
        self.times = RowTimes(recorder.zone, recorder.default.time)
        self.scale: Scale | None = None
        self.has_bot = self.has_rows = False
        self.last_read = ("", 0.0)
        self.rises = 0
        """How much more often time goes forward than back, from one row of a conversation to the next."""
        self.repeats: dict[bytes, int] = {}
        self.last_reply: AgentTurn | None = None

    def recognises(self, record: Record) -> bool:
        if not (columns := columns_in(record)):
            return False
        if columns.has_pairs or isinstance(record, TableRow):
            return True
        # Any program's log has lines with a `type` and a `message`.
        return SPEAKERS.get(squashed(_fields(record, columns).get("role", "")), "other") != "other"

    def read(self, record: Record) -> None:
        columns = columns_in(record)
        assert columns
        cells = _fields(record, columns)
        if cells.keys().isdisjoint(("question", "answer", "role", "text")):  # such as a row of totals
            return
        if not self.has_rows and columns.headings.keys().isdisjoint(("time", "date")):
            self.times.miss_column(record)
        self.has_rows = True
        speaker = squashed(cells.get("role", ""))
        self.has_bot |= SPEAKERS.get(speaker) == "assistant" and speaker != "agent"
        if "rating" in cells:
            self.scale = self.scale or Scale(columns.headings["rating"][0])
            self.scale.see(cells["rating"])
        conversation = cells.get("conversation", "")
        follows_on = conversation == self.last_read[0]
        time = self.times.see(cells["time"]) or (self.last_read[1] if follows_on else 0)
        if follows_on and self.last_read[1] and time != self.last_read[1]:
            self.rises += 1 if time > self.last_read[1] else -1
        self.last_read = (conversation, time)
        self.rows.add(conversation, time, _Row(self.recorder.line, cells))

    def replay(self) -> Iterator[None]:
        recorder, before = self.recorder, self.recorder.default
        for recorder.line, cells in self.rows.in_order(last_added_first=self.rises < 0):
            session = cells.get("conversation", "")
            # Often only some rows of a conversation name its agent or its user.
            within = before if session and session == before.session else recorder.default
            role = self._role(cells)
            origin = before = Origin(
                (cells.get("agent") if role != "human_agent" else "") or within.agent,
                self.times.settled(cells["time"], recorder.line) or within.time,
                session,
                user=(cells.get("user") if role in ("user", "pair") else "") or within.user,
            )
            if role == "pair":
                self._record_pair(cells, origin)
            else:
                self._record_turn(cells, origin, role)
            self._record_rating(cells, origin)
            yield
        if self.times.problem:
            recorder.say(self.times.problem)

    def _role(self, cells: dict[str, Any]) -> str:
        if "question" in cells or "answer" in cells:
            return "pair"
        speaker = squashed(cells.get("role", ""))
        if speaker == "agent" and self.has_bot:  # as help desks use the word
            return "human_agent"
        if speaker not in SPEAKERS and "text" in cells:
            self.recorder.not_graded("role", cells.get("role", ""))
        return SPEAKERS.get(speaker, "")

    def _record_pair(self, cells: dict[str, Any], origin: Origin) -> None:
        recorder, turn_id = self.recorder, cells.get("id", "")
        question, answer = _words(cells.get("question", ""), "user"), _words(cells.get("answer", ""), "assistant")
        if cells.get("answer") and not answer:
            recorder.lacks_reply("Its answers are data in a shape that Kebivo doesn't know.")
        occasion = self._occasion(cells, origin, origin.user, question)
        if question or not origin.session:
            is_alone = not origin.session
            recorder.user_said(origin, question, turn_id=turn_id, starts_conversation=is_alone, occasion=occasion)
        recorder.retrieved(origin, _sources(cells.get("sources")))
        self.last_reply = recorder.replied(origin, answer, turn_id=turn_id, occasion=occasion)
        recorder.human_said(origin, str(cells.get("human_answer", "")))

    def _record_turn(self, cells: dict[str, Any], origin: Origin, role: str) -> None:
        recorder, turn_id, text = self.recorder, cells.get("id", ""), cells.get("text", "")
        occasion = self._occasion(cells, origin, role, str(text)) if ":" in cells["time"] else None
        if text == "":
            return
        if role == "user":
            recorder.user_said(origin, _words(text, role), turn_id=turn_id, occasion=occasion)
        elif role == "assistant":
            recorder.retrieved(origin, _sources(cells.get("sources")))
            self.last_reply = recorder.replied(origin, _words(text, role), turn_id=turn_id, occasion=occasion)
        elif role == "human_agent":
            recorder.human_said(origin, str(text), turn_id=turn_id)
        elif role == "tool":
            recorder.returned(origin, turn_id, str(text))

    def _occasion(self, cells: dict[str, Any], origin: Origin, speaker: str, text: str) -> bytes:
        """By the minute, as a spreadsheet respells times and drops their seconds. Equal rows are numbered."""
        is_timed = origin.time != self.recorder.default.time
        key = key_of(origin.session, speaker, origin.time // 60 if cells["time"] and is_timed else cells["time"], text)
        self.repeats[key] = number = self.repeats.get(key, 0) + 1
        forget_oldest(self.repeats)
        return key_of(key, number)

    def _record_rating(self, cells: dict[str, Any], origin: Origin) -> None:
        """It is about the row's reply, or else the conversation's latest."""
        reply = self.last_reply
        if "rating" in cells and self.scale and reply and reply.session == origin.session:
            is_up = self.scale.is_up(cells["rating"])
            self.recorder.rated_reply(origin, reply, is_up=is_up, comment=str(cells.get("comment", "")))
