"""What every remote source offers."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar
from urllib.parse import urlsplit

from kebivo.core.outgoing.addresses import is_web_address
from kebivo.lib.errors import Refusal
from knowledge.sources.base import Source
from knowledge.sources.folder import Folder

if TYPE_CHECKING:
    from kebivo.lib.validation import Spec

S = TypeVar("S", bound="Spec")


class SyncError(Refusal):
    """The sync can't go on. The message says why in whole sentences, and what a person can do about it."""


@dataclass(frozen=True, kw_only=True)
class SyncOptions:
    ignore: Sequence[str] = ()
    formats: Sequence[str] = ()
    """Empty for all."""
    progress: Callable[[str], None] = lambda text: None
    """Is called often, with a few words such as "120 of 900 pages"."""


@dataclass(frozen=True, kw_only=True)
class Synced:
    pages: int = 0
    changed: int = 0
    removed: int = 0
    problem: str = ""
    """Why the copy may not be whole or current."""


class Remote(ABC, Generic[S]):
    name: ClassVar[str]
    """Completes "according to"."""
    Settings: type[S]
    """Its keys under `source`, but for `type`, `url` and `token`."""
    usual_url: ClassVar[str] = ""
    needs_token: ClassVar[bool] = False

    def __init__(self, url: str, token: str = "", settings: dict[str, Any] | None = None) -> None:
        """Raises Refusal for settings that can't work. It makes no request."""
        from kebivo.lib.validation import checked  # pydantic is slow to load, and a folder's audit needs none

        self.url, self.token = url.strip() or self.usual_url, token.strip()
        self.settings = checked(self.Settings, settings or {})
        self.check_url()
        if self.token and not re.fullmatch(r"[!-~]{1,4000}", self.token):
            raise Refusal("token: It has a space or another character that no token has. Copy it again.")

    def check_url(self) -> None:
        if not is_web_address(self.url):
            raise Refusal("url: Give an address that starts with https:// or http://.")
        if "@" in urlsplit(self.url).netloc:
            raise Refusal("url: Leave the user and the password out of the address. A token is stored encrypted.")
        if re.search(r"[?&][\w-]*(?:token|secret|password|api_?key)=", self.url, re.I):
            raise Refusal("url: Leave the token out of the address, which is stored and shown as it is.")

    @abstractmethod
    def test(self) -> str:
        """Asks a few quick questions, waits for no throttle, and says what it found. Raises SyncError."""

    @abstractmethod
    def sync(self, folder: Path, options: SyncOptions) -> Synced:
        """Brings the copy in the folder up to date. Raises SyncError if it had to stop."""

    @abstractmethod
    def open(self, folder: Path, *, reports: Folder) -> Source:
        """The copy, which need not exist yet."""
