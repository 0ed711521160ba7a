"""A released import path. The code is in `kebivo.lib.errors`."""

from kebivo.lib.errors import Conflict, Refusal

__all__ = ["Conflict", "Refusal"]
