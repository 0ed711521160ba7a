from tests.support.routing import notes, unread  # noqa: F401
