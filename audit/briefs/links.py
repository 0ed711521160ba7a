from collections.abc import Sequence
from urllib.parse import urlencode
from uuid import UUID

MOST_GAPS = 50
"""More would make an address longer than some proxies take."""


def brief_path(gap_ids: Sequence[UUID], *, of: int = 0) -> str:
    """The brief for one gap or several, the most pressing first. `of` is their number, where only some are given."""
    named = gap_ids[:MOST_GAPS]
    query = [("gap", pk.hex) for pk in named]
    if (more := max(of, len(gap_ids)) - len(named)) > 0:
        query.append(("more", str(more)))
    return f"/admin/brief/?{urlencode(query)}"
