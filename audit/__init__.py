"""The nightly audit: checks find faults, findings follow them from night to night, and reports tell of them.

A check that could not run is never shown as passed.
"""

import kebivo  # noqa: F401  It keeps the old names of this package importable.
