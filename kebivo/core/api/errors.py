"""A released import path. The code is in `kebivo.api.errors`."""

from kebivo.api.errors import ApiError

__all__ = ["ApiError"]
