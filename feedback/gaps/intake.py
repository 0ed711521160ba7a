"""Accepts a report. It is only stored here; the worker groups and routes it."""

from dataclasses import dataclass
from typing import Any

from feedback.gaps.models import EventType, Report
from kebivo.api.errors import ApiError
from kebivo.api.idempotency import once
from kebivo.api.permissions import require_scope
from kebivo.core.batching import Batcher
from kebivo.core.models import Project, Scope, Token


@dataclass(frozen=True)
class Receipt:
    event_id: str
    replayed: bool


def submit_report(token: Token, *, fields: dict[str, Any], source: str, idempotency_key: str | None = None) -> Receipt:
    is_correction = fields["event_type"] == EventType.CORRECTION
    require_scope(token, Scope.CORRECTION if is_correction else Scope.GAP)
    if is_correction and not token.project.accept_corrections:
        raise ApiError(403, "corrections_disabled", "This project doesn't accept corrections.")

    def store() -> dict[str, Any]:
        report = new_report(token.project, fields=fields, source=source)
        _inserts.do(report)
        return {"event_id": str(report.id)}

    reply, replayed = once(token.project, idempotency_key, content=fields, create=store)
    return Receipt(reply["event_id"], replayed)


def new_report(project: Project, *, fields: dict[str, Any], source: str) -> Report:
    tags = list(dict.fromkeys([*fields.get("tags", []), *project.default_tags]))
    return Report(project=project, source=source, **{**fields, "tags": tags})


def _insert(reports: list[Report]) -> None:
    if len(reports) == 1:
        reports[0].save(force_insert=True)  # spares the BEGIN and COMMIT that `bulk_create` sends
    else:
        Report.objects.bulk_create(reports)


_inserts = Batcher(_insert)
"""Reports that come together share a commit, and so one wait for the disk."""
