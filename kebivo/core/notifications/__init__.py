"""Tells people and programs of events, by mail, chat and webhook.

A delivery is queued in the transaction of the change that it tells of, and keeps its id on every try.
"""
