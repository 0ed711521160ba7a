from datetime import UTC, datetime
from uuid import UUID

from uuid_utils.compat import uuid7

NO_ID = UUID(int=0)
"""No row has it. It keeps a list of ids from being empty, so that a page always takes as many queries."""


def new_id() -> UUID:
    """Ids rise with time, so new rows land at the end of their index however large the table is."""
    return uuid7()


def made_at(made: UUID) -> datetime:
    return datetime.fromtimestamp((made.int >> 80) / 1000, UTC)
