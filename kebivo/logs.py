"""Log lines, as JSON or text. An exception shows its type and place, as its message may quote a report."""

import json
import logging
import re
import sys
import threading
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

request_id: ContextVar[str] = ContextVar("request_id", default="")
_SECRET_LINK = re.compile(r"/(welcome|password)/\S+")
_requests = logging.getLogger("kebivo.requests")


def log_request(method: str, route: str, status: int, seconds: float) -> None:
    """`route` is the URL's pattern, since a path or a query may hold a secret or a search."""
    if _requests.isEnabledFor(logging.INFO):
        fields = {"method": method[:10], "route": route, "status": status, "ms": round(seconds * 1000, 1)}
        record = logging.LogRecord(_requests.name, logging.INFO, "", 0, f"{method[:10]} {route} {status}", (), None)
        vars(record)["fields"] = fields
        _requests.handle(record)


def log_uncaught_errors() -> None:
    """Python would print them, and its warnings, as they are: with their messages, and between the lines of JSON."""

    def log(*error: Any) -> None:
        logging.getLogger("kebivo").critical("An error ended a process or a thread.", exc_info=error)

    sys.excepthook = log
    threading.excepthook = lambda fault: log(fault.exc_type, fault.exc_value, fault.exc_traceback)
    logging.captureWarnings(True)


def _entry(record: logging.LogRecord) -> dict[str, Any]:
    entry = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname,
        "logger": record.name,
        "message": _SECRET_LINK.sub(r"/\1/…", record.getMessage()),
        "request_id": request_id.get() or None,
        **getattr(record, "fields", {}),
    }
    if record.exc_info and record.exc_info[0]:
        entry |= {"exception": record.exc_info[0].__name__, "stack": "".join(traceback.format_tb(record.exc_info[2]))}
    return entry


class Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_entry(record))


class Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = _entry(record)
        line = " ".join(filter(None, (entry[key] for key in ("time", "level", "logger", "request_id", "message"))))
        return f"{line}\n{entry['stack']}{entry['exception']}" if "stack" in entry else line
