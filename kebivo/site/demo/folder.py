from pathlib import Path

from django.conf import settings

PROJECT, KNOWLEDGE_BASE = "demo", "handbook"


def demo_folder() -> Path:
    """A copy of fixtures/, so that people can edit the notes and nothing is written into the package."""
    return Path(settings.DATA_DIR, "demo")
