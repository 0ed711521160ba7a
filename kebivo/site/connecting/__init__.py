"""Connects an agent from the console: a token inside a snippet, and then what has arrived with it.

The token's secret is on one page and stored nowhere. The token is named after its agent, and is all that is kept of a
connection.
"""
