"""Refusals that the API, the console and the commands each put into their own form."""


class Refusal(Exception):
    """Something can't be done. The message is for the person who asked, and names the cause."""


class Conflict(Refusal):
    """The thing's present state doesn't allow the change."""
