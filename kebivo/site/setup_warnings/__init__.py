"""Finds set-up that is valid and does nothing. The console and `kebivo apply` both show what `find.py` says.

A warning never stops a save: the missing half may be about to be added, or may lie on another host.
"""
