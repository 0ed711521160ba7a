"""`kebivo apply`: brings the database into line with a YAML file.

It applies all of the file or none, and overwrites no edit from the console unless it is forced.
"""
