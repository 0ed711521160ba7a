"""Signing in, passwords and a person's own settings.

No page says whether an address is known, and guesses are limited across hosts.
"""
