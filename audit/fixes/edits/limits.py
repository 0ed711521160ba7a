"""How much one edit, or a day of them, may cost. Pages state each limit when it is hit."""

MOST_SEARCHED = 2_000
"""Of a knowledge base's open gaps, the most asked."""
MOST_FOR_A_NOTE = 20
"""Gaps that are checked after an edit, or at one press."""
MOST_IN_A_DAY = 100
"""Questions to one agent that no person asked for."""
