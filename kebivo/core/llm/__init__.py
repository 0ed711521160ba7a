"""The models that Kebivo calls: the local sentence model, and the company's own LLM as a judge.

A model that is missing or down gives an error with its cause, and never a verdict.
"""
