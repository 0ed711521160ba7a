"""What agents said and did, from log files and from the API, as one stream of typed turns.

Only this package parses a log, and a log of any size is read in the same memory.
"""
