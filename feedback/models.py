from feedback.coverage.models import GapVerdict, Upload, UploadedQuestion
from feedback.gaps.models import Fingerprint, GapGroup, GroupChange, GroupTag, Likeness, Listener, Report, Routing, Rule
from feedback.reviews.models import Eval, Gate, Pipeline, PipelineRun, Proposal, Rejection, RejectionChange
from feedback.topics.models import Renaming, TeamName, Topic

__all__ = [
    "Eval",
    "Fingerprint",
    "GapGroup",
    "GapVerdict",
    "Gate",
    "GroupChange",
    "GroupTag",
    "Likeness",
    "Listener",
    "Pipeline",
    "PipelineRun",
    "Proposal",
    "Rejection",
    "RejectionChange",
    "Renaming",
    "Report",
    "Routing",
    "Rule",
    "TeamName",
    "Topic",
    "Upload",
    "UploadedQuestion",
]
