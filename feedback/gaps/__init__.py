"""Questions that agents could not answer: intake, grouping, routing and what owners decide.

Every grouped report is in exactly one gap, and a gap's count equals its reports.
"""
