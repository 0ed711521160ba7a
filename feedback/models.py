from feedback.gaps.models import Fingerprint, GapGroup, GroupChange, GroupTag, Listener, Report, Rule
from feedback.reviews.models import Eval, Gate, Pipeline, PipelineRun, Proposal, Rejection, RejectionChange

__all__ = [
    "Eval",
    "Fingerprint",
    "GapGroup",
    "Gate",
    "GroupChange",
    "GroupTag",
    "Listener",
    "Pipeline",
    "PipelineRun",
    "Proposal",
    "Rejection",
    "RejectionChange",
    "Report",
    "Rule",
]
