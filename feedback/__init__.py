"""What agents and reviewers report: gaps, rejections, and the evals that rejections become."""

import kebivo  # noqa: F401  It keeps the old names of this package importable.
