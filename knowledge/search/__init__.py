"""Cuts notes into passages, and finds the ones that are closest to a question.

Workers make the vectors. A search reads stored ones, so no page waits for a model.
"""
