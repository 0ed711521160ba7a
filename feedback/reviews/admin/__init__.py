"""The pages of rejections, evals, proposals and pipelines."""
