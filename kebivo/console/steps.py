"""The one thing that an item's page asks of the person next. Everything else that they can do is folded away."""

from dataclasses import dataclass

OTHER_ACTIONS = "Other actions"


@dataclass(frozen=True, kw_only=True)
class Step:
    text: str
    """What to do and why, in a sentence or two."""
    action: str = ""
    """The name of the action that does it. For one of the page's main buttons, the note and sub-forms show too."""
    link: str = ""
    """Or where to go to do it."""
    label: str = ""
    """Of the link, or of an action that a panel brings."""
    is_needed: bool = True
    """Otherwise nothing waits, and its button isn't highlighted."""
    also: tuple[str, str] | None = None
    """The label and address of a quieter link."""
    more: str = OTHER_ACTIONS
    """The name of the fold."""
