"""What an uploaded file may be, and how large."""

import gzip
import io
import zipfile
import zlib

from kebivo.lib.errors import Refusal

MOST_BYTES = 7 * 1024 * 1024
"""With the rest of its form, it must pass the server's limit on a request."""
MOST_UNPACKED = 40 * 1024 * 1024
TOO_LARGE = "The file is over 7 MB. Zip it, or export a shorter period."
WORKBOOK = "The file is a workbook or a document. Save the sheet as “CSV UTF-8”, and upload that."


def unpacked(data: bytes) -> bytes:
    """The file itself, or the one within a zip or a gzip."""
    if len(data) > MOST_BYTES:
        raise Refusal(TOO_LARGE)
    try:
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MOST_UNPACKED + 1)
        elif data.startswith(b"PK\x03\x04"):
            data = _only_member(zipfile.ZipFile(io.BytesIO(data)))
    except (OSError, EOFError, ValueError, RuntimeError, zlib.error, zipfile.BadZipFile) as error:
        raise Refusal("The file can't be unpacked. It is damaged, or has a password.") from error
    if len(data) > MOST_UNPACKED:
        raise Refusal("Unpacked, the file is over 40 MB. Export a shorter period.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF-")):
        raise Refusal(WORKBOOK)
    if not data.strip():
        raise Refusal("The file is empty.")
    return data


def _only_member(archive: zipfile.ZipFile) -> bytes:
    if {"[Content_Types].xml", "mimetype"}.intersection(archive.namelist()):
        raise Refusal(WORKBOOK)
    members = [each for each in archive.infolist() if not (each.is_dir() or each.filename.startswith("__MACOSX"))]
    if len(members) != 1:
        raise Refusal(f"The zip holds {len(members):,} files. Upload one file at a time.")
    if members[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack without a limit
        raise Refusal("The zip is packed in an unusual way. Zip the file again with your computer's own tool.")
    with archive.open(members[0]) as member:
        return member.read(MOST_UNPACKED + 1)
