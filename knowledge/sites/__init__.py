"""How each site generator and wiki would serve a folder of notes, so that a link is judged as its readers meet it.

A generator is one file and one line in `table.py`. Configs are read as text and never run. Where a site's own code
decides what a link means, the answer is `Unchecked`, never a guess. Paths here start at the top of the repository.
"""
