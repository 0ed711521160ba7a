"""Ranks an owner's open gaps as rows of work, by topic and note.

A page works its rows out from the gaps that its reader may see at that moment, so a row is never out of date and
never counts another team's questions. What a worker stores only chooses which gaps of a long backlog are read.
"""
