from audit.admin import behaviour, charts, findings, fixes, posted, rules, runs

__all__ = ["behaviour", "charts", "findings", "fixes", "posted", "rules", "runs"]
