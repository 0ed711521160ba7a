"""Background work, on django-q2.

Rows are the queue: a job finds its due rows, holds a lease while it works, and is safe to run twice.
"""
