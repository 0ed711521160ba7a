"""Route the backlog again: open gaps go where their closest notes would send them today.

A preview stores what it found for each gap. The move does only that, and the undo only reverses the move. Both look at
each gap again under its lock, and leave one that has changed, with the reason. Each team gets one summary, and no more.
"""
