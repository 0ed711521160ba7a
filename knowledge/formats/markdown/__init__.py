"""Markdown with front matter, as CommonMark, Obsidian and the usual site generators read it.

Line numbers are always those of the file as it was saved.
"""
