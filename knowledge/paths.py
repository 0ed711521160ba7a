"""Paths inside a knowledge base. They always start at its root, and use forward slashes."""

NOTE_ENDINGS = (".md", ".markdown", ".mdx")


def is_note_name(path: str) -> bool:
    return path.lower().endswith(NOTE_ENDINGS)


def is_under(path: str, folder: str) -> bool:
    folder = folder.removeprefix("./").strip("/").casefold()
    return folder in ("", ".") or f"{path.casefold()}/".startswith(f"{folder}/")
