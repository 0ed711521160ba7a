"""Puts the apps together: URLs, the server, /mcp, signing in, the set-up file, backups and erasure.

It may import every other layer, and none imports it.
"""
