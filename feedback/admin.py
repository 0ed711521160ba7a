from feedback.gaps.admin import inbox, rules

__all__ = ["inbox", "rules"]
