"""Reads language: embeddings, keywords, quantities, phrases and the detectors of faults in a reply.

Every function takes plain text and returns plain values. Nothing here imports Django or reads a setting.
"""
