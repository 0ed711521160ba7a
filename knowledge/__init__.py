"""Knowledge bases: where their notes come from, the index of them, their links, search and conflicts.

The source is the truth, and Kebivo never edits a note. Every stored row can be made again from it.
"""

import kebivo  # noqa: F401  It keeps the old names of this package importable.
