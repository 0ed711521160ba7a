"""Says whether the notes answer a question, and where.

A verdict is firm only if a model that could read the question gave it. Anything else is unsure, and says why.
"""

VERSION = 2
"""Raise it when the local verdicts change, and the stored ones of gaps are made again."""
