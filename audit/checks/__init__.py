"""The checks of an audit. `table.py` lists them.

A check is pure: it gets typed inputs and turns, and gives a typed result. It opens no file, imports no model and
shares nothing with another check. Beside each `check.py`, an `inputs.py` reads from the database what it needs.
"""
