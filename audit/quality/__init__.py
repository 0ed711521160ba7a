"""Counts of what people asked, what agents replied, and how it was received.

Each question and each reply has one row however often it is read. A row holds none of its words, so the counts
outlive the text. The weekly sums always equal the questions' rows. `rates.weekly_counts` reads them.
"""
