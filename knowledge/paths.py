"""Paths inside a knowledge base. They always start at its root, and use forward slashes."""


def is_under(path: str, folder: str) -> bool:
    folder = folder.removeprefix("./").strip("/").casefold()
    return folder in ("", ".") or f"{path.casefold()}/".startswith(f"{folder}/")
