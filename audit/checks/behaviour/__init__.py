"""Puts each test's question to the real agent several times, and grades the replies."""
