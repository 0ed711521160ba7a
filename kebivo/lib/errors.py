"""Refusals that the API, the console and the commands each put into their own form."""


class Refusal(Exception):
    """Something can't be done. The message is for the person who asked, and names the cause."""

    def __init__(self, *args: object, in_console: str = "") -> None:
        """`in_console` stands in for a message that has a command's flags or the API's terms."""
        super().__init__(*args)
        self.in_console = in_console or str(self)


class Conflict(Refusal):
    """The thing's present state doesn't allow the change."""
