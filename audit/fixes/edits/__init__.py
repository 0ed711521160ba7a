"""After a note is edited, checks the open gaps nearest to it again, so that one fix can close many.

`noticing` queues the edit, `nearest` picks its gaps, `reading` holds each against the notes, and `asking` puts it to
the agent. `lines`, `facts` and `outcomes` are the pure judgement. Nothing here resolves a gap.
"""
