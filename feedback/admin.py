from feedback.coverage import admin as coverage
from feedback.gaps.admin import backlog, rules
from feedback.gaps.admin import inbox as gaps_inbox
from feedback.reviews.admin import charts, evals, inbox, pipelines
from feedback.topics import admin as topics

__all__ = ["backlog", "charts", "coverage", "evals", "gaps_inbox", "inbox", "pipelines", "rules", "topics"]
