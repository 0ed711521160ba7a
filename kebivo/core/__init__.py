"""People, teams, projects and tokens, and the machinery that every app uses: jobs, notifications and outgoing HTTP.

It knows nothing of gaps, notes or findings. The apps above it register what is theirs.
"""
