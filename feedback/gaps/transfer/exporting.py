"""Every report of a project, a line at a time."""

import json
from collections.abc import Iterator
from typing import Any

from feedback.gaps.models import Work
from feedback.gaps.serializers import REPORT_FIELDS
from kebivo.core.models import Project
from kebivo.lib.csv_files import csv_line
from kebivo.lib.text import iso

GROUP_FIELDS = ("id", "status", "match_method")
TOPIC = ("group__topic", "group__topic__name")
NOTE_FIELDS = ("path", "title", "heading")
WORK = ("group__is_unfinished", *(f"group__work__{name}" for name in ("kind", "note__path", "note__title", "heading")))
# JSON allows these raw, but many readers take them for the end of a line.
LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def _work(is_unfinished: bool, kind: str | None, *note: str | None) -> dict[str, Any]:
    if not is_unfinished:
        return {"work": None, "note": None}
    return {"work": kind or Work.LOOK.value, "note": dict(zip(NOTE_FIELDS, note, strict=True)) if note[0] else None}


def _records(project: Project) -> Iterator[dict[str, Any]]:
    columns = ("id", "created_at", *REPORT_FIELDS, "origin", "group_id", "group__status", "fingerprint__match_method")
    for row in project.reports.order_by("created_at", "id").values_list(*WORK, *columns, *TOPIC).iterator():
        report_id, created_at, *fields, origin, group_id, status, method, topic_id, topic_name = row[len(WORK) :]
        topic = {"id": str(topic_id), "name": topic_name} if topic_id else None
        group = {"id": str(group_id), "status": status, "match_method": method, "topic": topic} | _work(
            *row[: len(WORK)]
        )
        yield {
            "id": str(report_id),
            "created_at": iso(created_at),
            **{name: None if value == "" else value for name, value in zip(REPORT_FIELDS, fields, strict=True)},
            "group": group if group_id else None,
            "origin": origin,
        }


def as_json_lines(project: Project) -> Iterator[str]:
    for record in _records(project):
        yield json.dumps(record, ensure_ascii=False).translate(LINE_BREAKS) + "\n"


def as_csv(project: Project) -> Iterator[str]:
    names = ["id", "created_at", *REPORT_FIELDS, *(f"group_{name}" for name in GROUP_FIELDS), "origin"]
    yield ",".join([*names, "group_topic_id", "group_topic", "group_work", "group_note"]) + "\r\n"
    for record in _records(project):
        group, origin = record.pop("group") or {}, record.pop("origin")
        record["tags"] = ", ".join(record["tags"])
        record["metadata"] = json.dumps(record["metadata"], ensure_ascii=False) if record["metadata"] else ""
        cells = [*record.values(), *(group.get(name) for name in GROUP_FIELDS), origin]
        cells += (group.get("topic") or {"id": "", "name": ""}).values()
        cells += [group.get("work"), (group.get("note") or {}).get("path")]
        yield csv_line(cell or "" for cell in cells)


FORMATS = {"jsonl": as_json_lines, "csv": as_csv}
