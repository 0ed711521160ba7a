"""Filters for the audit's templates."""
