from knowledge.admin import bases, notes

__all__ = ["bases", "notes"]
