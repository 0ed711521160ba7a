"""Converters, which turn a file's bytes into a document: its fields, links and anchors.

The result depends on the bytes alone, so it is cached by their digest. Nothing here imports Django.
"""
