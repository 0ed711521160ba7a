"""Dates, text, YAML, CSV and errors: what any program would need.

Nothing here imports Django or knows what a gap or a note is.
"""
