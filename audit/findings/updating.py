"""What a run changes in a finding that it has found again, and the history that this leaves."""

from dataclasses import dataclass, field

from audit.findings.matching import Match
from audit.findings.muting import is_still_accepted, is_still_noise, muted_faults
from audit.findings.repetition import is_said_again, with_earlier_replies
from audit.models import Finding, FindingChange, Run
from audit.results import Flag

OPEN, FIXED, UNCHECKED = Finding.Status.OPEN, Finding.Status.FIXED, Finding.Status.UNCHECKED
SETTLED = (FIXED, Finding.Status.CONFIRMED)
"""A fault that shows again after these is new."""


@dataclass
class Changes:
    """Gathered first, so that thousands of findings take a few statements."""

    rows: list[Finding] = field(default_factory=list)
    moved: list[Finding] = field(default_factory=list)
    unmuted: list[Finding] = field(default_factory=list)
    unaccepted: list[Finding] = field(default_factory=list)
    history: list[FindingChange] = field(default_factory=list)

    def log(self, finding: Finding, what: str, text: str = "") -> None:
        self.history.append(FindingChange(finding=finding, what=what, text=text))


def repeat(finding: Finding, flag: Flag, run: Run, changes: Changes) -> None:
    values = with_earlier_replies(finding, flag, run)
    if is_said_again(finding, flag):
        changes.log(finding, "Said again")
        changes.unaccepted.append(finding)
    for name, value in values.items():
        setattr(finding, name, value)
    changes.rows.append(finding)


def under_noise(finding: Finding, flag: Flag, changes: Changes) -> dict[str, object]:
    values: dict[str, object] = {"muted_faults": sorted(muted_faults(finding))}
    if not is_still_noise(finding, flag.message, flag.details):
        values |= {"is_noise": False, "is_told": False}
        changes.unmuted.append(finding)
        changes.log(finding, "Raised again", "Something else is wrong than what was marked as noise.")
    return values


def added_in(finding: Finding, match: Match, run: Run) -> dict[str, int]:
    if finding.status in SETTLED:
        return {}
    before, paths = set(finding.paths.split("\n")), {flag.path or "" for flag in match.flags}
    return {path: pk for path, pk in finding.added_in.items() if path in paths} | dict.fromkeys(paths - before, run.pk)


def in_backlog(finding: Finding, flag: Flag, run: Run, changes: Changes) -> dict[str, object]:
    if is_still_accepted(finding, flag.message, flag.details):
        return {}
    changes.unaccepted.append(finding)
    if finding.status not in SETTLED:
        changes.log(finding, "Taken out of the backlog", "Something else is wrong than what was accepted.")
    return {
        "is_in_backlog": False,
        "accepted_at": None,
        "run_id": run.pk,
        "is_told": False,
        "is_other_team_told": False,
    }


def reopened(finding: Finding, run: Run, changes: Changes) -> dict[str, object]:
    values: dict[str, object] = {"status": OPEN, "closed_at": None}
    if finding.status == UNCHECKED:
        changes.log(finding, "Checked again, and still there")
        return values
    changes.log(finding, "Came back" if finding.status == FIXED else "Due for review again")
    return values | {
        "run_id": run.pk,
        "has_come_back": finding.status == FIXED,
        "is_told": False,
        "is_other_team_told": False,
    }


def moved(finding: Finding, flag: Flag, changes: Changes) -> dict[str, object]:
    teams = teams_of(flag)
    if all(getattr(finding, name) == pk for name, pk in teams.items()):
        return {}
    changes.moved.append(finding)
    return {**teams, "is_told": False, "is_other_team_told": False}


def teams_of(flag: Flag) -> dict[str, int | None]:
    first, second, *_ = [*dict.fromkeys(pk for pk in (flag.team_id, flag.other_team_id) if pk), None, None]
    return {"team_id": first, "other_team_id": second}
