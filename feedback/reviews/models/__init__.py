"""Pipelines with their gates and evals, their runs, and the rejections of those."""

from feedback.reviews.models.pipelines import Eval, Gate, Handler, Pipeline
from feedback.reviews.models.rejections import PipelineRun, Proposal, Rejection, RejectionChange

__all__ = ["Eval", "Gate", "Handler", "Pipeline", "PipelineRun", "Proposal", "Rejection", "RejectionChange"]
