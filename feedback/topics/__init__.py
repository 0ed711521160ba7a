"""Gathers a project's related gaps loosely, and hides none.

A topic keeps its id, and what a person has named or moved stays so. Teams share topics but not questions, so a page
gets a topic's name from `names.py`, which takes it from the gaps that its reader may see.
"""
