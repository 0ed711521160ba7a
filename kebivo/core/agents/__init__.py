"""Puts questions to a company's real agents.

An agent that can't be reached has neither passed nor failed, and what it files while it is tested is never counted.
"""
