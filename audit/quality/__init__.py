"""Counts of what agents replied, and of how it was received.

Each reply has one row however often it is read. A row holds none of its words, so the counts outlive the text.
"""
