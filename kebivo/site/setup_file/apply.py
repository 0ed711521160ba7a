from collections.abc import Callable
from pathlib import Path

from django.db import transaction

from kebivo.lib.errors import Conflict, Refusal
from kebivo.lib.validation import checked
from kebivo.site.setup_file.changes import Changes, refuse_repeats
from kebivo.site.setup_file.reading import read_setup
from kebivo.site.setup_file.sections import SetupSpec
from kebivo.site.setup_warnings.find import setup_warnings


@transaction.atomic
def apply_file(
    path: Path, *, dry_run: bool = False, force: bool = False, warn: Callable[[str], None] | None = None
) -> list[str]:
    """Create or update all that the file names, or nothing. Returns a line for each change.

    `warn` hears of each part of the set-up that would then do nothing, in a dry run too.
    """
    changes = Changes()
    try:
        setup = checked(SetupSpec, read_setup(path), context={"folder": path.absolute().parent})
        for section in SetupSpec.model_fields:
            _apply_section(section, setup, changes)
    except Refusal as error:
        raise Refusal(f"{path}: {error}") from error
    if changes.console_edits and not force:
        edits = ", ".join(changes.console_edits)
        raise Conflict(f"Nothing was applied. These were edited in the console, and --force overwrites them: {edits}")
    if warn:
        for warning in setup_warnings():
            warn(str(warning))
    if dry_run:
        transaction.set_rollback(True)
        return changes.lines
    return changes.lines + changes.secrets


def _apply_section(section: str, setup: SetupSpec, changes: Changes) -> None:
    items = getattr(setup, section)
    refuse_repeats(section, (getattr(item, "identity", item.name) for item in items))
    for item in items:
        try:
            item.apply(changes)
        except Refusal as error:
            raise Refusal(f"{section} > {item.name}: {error}") from error
