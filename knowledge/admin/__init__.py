"""The pages of knowledge bases and of their notes."""

from knowledge.admin import bases, notes

__all__ = ["bases", "notes"]
