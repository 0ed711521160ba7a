"""Puts an audit into words: the digest, the dated Markdown reports, the terminal and each team's mail.

Agents read the dated reports, so those never quote a reply.
"""
