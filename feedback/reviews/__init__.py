"""A reviewer's rejection of a pipeline's output, and the run that corrects it.

The API calls a rejection a record, or feedback. Everywhere else it is a rejection.
"""
