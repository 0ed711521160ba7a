"""What every route under /api/v1 shares, as Django REST framework classes. MCP calls the functions that they wrap.

Every error has the same envelope, and none repeats what the caller sent.
"""
