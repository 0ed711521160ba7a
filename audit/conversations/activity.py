"""The events that one check has yet to grade.

A check's position is the keys of the events that it has met, file by file. Unlike a time or an offset, that survives
late events, rotated logs and files that are written anew.
"""

import math
import re
import time
import zlib
from collections.abc import Iterable, Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

from audit.context import Audit
from audit.conversations.log_files import read_records
from audit.conversations.recorder import Origin, Recorder
from audit.conversations.seen import Seen
from audit.conversations.transcript import Transcript
from audit.conversations.turns import TURN_BREAK, Event
from audit.models import Position, PostedEvent
from audit.results import Bookmark
from kebivo.core.agents.probes import Probes

FIRST_LOOK = timedelta(hours=24)
POSTED = "posted:"
_LOG_NAME = re.compile(r"\.(?:jsonl|ndjson|json|log)(?:[.-][\d-]+)?(?:\.gz)?$", re.I)


class Activity:
    def __init__(
        self,
        audit: Audit,
        check: str,
        *,
        look_back: timedelta = FIRST_LOOK,
        up_to_now: bool = False,
        deadline: float = math.inf,
    ) -> None:
        self.audit, self.since = audit, (audit.now - look_back).timestamp()
        self.until = audit.now.timestamp() if up_to_now or audit.is_replay else math.inf
        self.deadline = deadline
        knowledge_base = audit.knowledge_base
        self.sources: list[dict[str, str]] = audit.activity if audit.activity is not None else knowledge_base.activity
        self.has_posted = bool(knowledge_base.pk and audit.activity is None and knowledge_base.posted_events.exists())
        rows = [] if audit.is_dry else Position.objects.filter(knowledge_base=knowledge_base, check_name=check)
        self.before = {row.source: (row.stamp, bytes(row.keys)) for row in rows}
        self.bookmark = Bookmark()
        self.problems: dict[str, str] = {}
        self.probes = Probes.since(audit.now - timedelta(days=30)) if knowledge_base.pk else Probes([])

    @property
    def is_set_up(self) -> bool:
        return bool(self.sources or self.has_posted)

    def events(self) -> Iterator[Event]:
        self._seen = Seen()
        for _, keys in self.before.values():
            self._seen.add_all(keys)
        for source in self.sources:
            # A source's first look is at its last day, however much history it has.
            is_known = f"source:{source['path']}" in self.before
            self.bookmark.files[f"source:{source['path']}"] = ("", b"") if not is_known else None
            for file in self._files(Path(source["path"])):
                yield from self._of_file(file, source.get("agent", ""), since=0 if is_known else self.since)
        if self.has_posted:
            posted = self.audit.knowledge_base.posted_events.exclude(body=None)
            yield from self._of_posted(posted, since=0 if self.before else self.since)
        if not self.audit.is_dry:
            self.bookmark.files.setdefault("", None if "" in self.before else ("", b""))

    def _files(self, path: Path) -> list[Path]:
        if path.is_dir():
            return sorted(file for file in path.rglob("*") if _LOG_NAME.search(file.name) and file.is_file())
        if not path.is_file():
            self.problems[_shown(path)] = "There is no such file or folder."
            self.bookmark.files |= {name: None for name in self.before if name.startswith(str(path))}
            return []
        return [path]

    def _recorder(self, name: str, agent: str, moment: float, *, is_subagents: bool = False) -> Recorder:
        settings = self.audit.knowledge_base
        tools = {"read_tools": settings.read_tools, "write_tools": settings.write_tools}
        return Recorder(
            name=name, default=Origin(agent, moment), zone=settings.zone, is_subagents=is_subagents, **tools
        )

    def _of_file(self, file: Path, agent: str, *, since: float) -> Iterator[Event]:
        name = _shown(file)
        if name in self.bookmark.files:
            return
        self.bookmark.files[name] = None
        try:
            status = file.stat()
            stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
            if self.before.get(name, ("",))[0] == stamp:
                return
            self.audit.progress(f"reading {file.name}")
            is_subagents = "subagents" in file.parts[-3:-1]
            recorder = self._recorder(
                _shown(file.name), agent or _folders_agent(file), status.st_mtime, is_subagents=is_subagents
            )
            transcript = Transcript(recorder)
            yield from self._unseen(name, stamp, transcript.events(read_records(file)), since)
            if transcript.problem:
                self.problems[name] = transcript.problem
        except (OSError, EOFError, zlib.error, UnicodeError) as error:
            self.problems[name] = f"It can't be read to its end: {getattr(error, 'strerror', None) or error}."
        if name in self.problems and (read := self.bookmark.files[name]):
            self.bookmark.files[name] = ("", read[1])  # looked at again, so that its finding stays open

    def _of_posted(self, posted: Any, *, since: float) -> Iterator[Event]:
        rows: Iterable[PostedEvent] = posted.order_by("time", "pk").iterator()
        events = Transcript(self._recorder("posted", "", self.since)).events((row.pk, row.body) for row in rows)
        for event in self._unseen(POSTED, "", events, since):
            event.is_posted = True
            yield event

    def _unseen(self, name: str, stamp: str, events: Iterator[Event], since: float) -> Iterator[Event]:
        met, seen = bytearray(), self._seen
        try:
            for event in events:
                if time.monotonic() > self.deadline:
                    return
                if event.time > self.until:
                    stamp = ""
                    continue
                is_new = not any(key in seen for key in event.keys)
                for key in (*event.keys, *event.aliases):
                    met += key
                    if is_new:
                        seen.add(key)
                if is_new and event.time >= since and not self._is_test(event):
                    yield event
        finally:
            self.bookmark.files[name] = (stamp, bytes(met))

    def _is_test(self, event: Event) -> bool:
        return self.probes.covers(event.session, event.agent, event.asked.rpartition(TURN_BREAK)[2], event.time)


def _shown(path: object) -> str:
    return str(path).encode(errors="replace").decode()


def _folders_agent(file: Path) -> str:
    folder = file.absolute().parent
    if "subagents" in folder.parts[-2:]:
        folder = folder.parent if folder.name == "subagents" else folder.parent.parent
        # Claude Code puts them under a folder named after the parent's session.
        if re.fullmatch(r"[0-9a-f-]{36}", folder.name) or folder.with_name(f"{folder.name}.jsonl").exists():
            folder = folder.parent
    return _shown(folder.name)
