"""The one way out for HTTP.

Every request has a time limit and a size limit, and connects only to an address that the guard allows.
"""
