from audit.admin import behaviour, findings, posted, rules, runs

__all__ = ["behaviour", "findings", "posted", "rules", "runs"]
