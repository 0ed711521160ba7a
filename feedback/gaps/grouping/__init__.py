"""Puts each report into a gap: by its wording, and else by its meaning.

A fingerprint is not a group. It points at one, so a merge, a split or a better model loses nothing.
"""
