"""Small pieces of the sentences that people read."""

from datetime import UTC, datetime


def count(number: int, one: str, many: str = "") -> str:
    plural = many or f"{one}s"
    return f"{number:,} {one if number == 1 else plural}"


def one_line(text: str, limit: int) -> str:
    flat = " ".join(text[: limit * 4].split())
    return flat if len(flat) <= limit else flat[: limit - 1].rstrip() + "…"


def iso(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")
