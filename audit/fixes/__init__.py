"""Helps an owner to fix a gap and proves that the fix holds: where to fix it, asking again, the nightly check."""
