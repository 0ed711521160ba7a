"""Checks on a pipeline's output, and the drafts that Kebivo proposes.

An eval that could not run has not passed, and a draft is published only if it catches the rejected output.
"""
