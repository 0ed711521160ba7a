"""A backup is a zip file: a member for each table, the secret key, and a manifest with their digests."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from kebivo.lib.errors import Refusal

FORMAT = 1
MANIFEST, KEY = "manifest.json", "secret_key"


def write_member(archive: zipfile.ZipFile, name: str, chunks: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    with archive.open(name, "w", force_zip64=True) as member:
        for chunk in chunks:
            digest.update(chunk)
            member.write(chunk)
    return digest.hexdigest()


def checked_manifest(path: Path) -> dict[str, Any]:
    """Reads the whole file, so that damage is found before anything is changed."""
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                manifest: dict[str, Any] = json.loads(archive.read(MANIFEST))
                if manifest["format"] > FORMAT:
                    raise Refusal(f"{path} is from a later release of Kebivo. Upgrade first.")
                for name in (KEY, *manifest["tables"]):
                    with archive.open(name) as member:
                        if hashlib.file_digest(member, "sha256").hexdigest() != manifest["digests"][name]:  # type: ignore[call-overload]
                            raise ValueError(name)
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            OSError,
            KeyError,
            TypeError,
            ValueError,
            RuntimeError,
        ) as error:
            raise Refusal(f"{path} is damaged, or is no backup of Kebivo. Nothing was changed.") from error
    return manifest
