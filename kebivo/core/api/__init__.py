"""Holds one released import path. The API's shared parts are in `kebivo.api`."""
