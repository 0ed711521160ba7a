"""Pipelines with their gates and evals, their runs, and the rejections of those."""

from feedback.reviews.models.pipelines import Eval, Gate, Handler, Pipeline
from feedback.reviews.models.rejections import Proposal, Rejection, RejectionChange
from feedback.reviews.models.runs import PipelineRun

__all__ = ["Eval", "Gate", "Handler", "Pipeline", "PipelineRun", "Proposal", "Rejection", "RejectionChange"]
