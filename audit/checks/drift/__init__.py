"""Where agents and the notes have come apart: broken citations, failed reads and metrics that disagree."""
