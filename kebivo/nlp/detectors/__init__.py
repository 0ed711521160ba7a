"""One module for each thing that a reply may contain, such as personal data, a citation or a refusal.

A detector's spans are positions in the text that it was given, so any tidying keeps the text's length.
"""
