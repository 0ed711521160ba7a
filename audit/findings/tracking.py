"""Follows findings from night to night: new, still open, fixed, or no longer checked.

A finding closes as fixed only when its check says that it examined every one of its places, and that each passed.
"""

from collections.abc import Mapping
from functools import cached_property

from django.db.models import F
from django.utils import timezone

from audit.findings.content import CONTENT, content_of, fresh_key, split_off
from audit.findings.kinds import KINDS, WRONG_ANSWER
from audit.findings.matching import (
    FOLLOWED_BY_PLACE,
    SHARED_SUBJECTS,
    Match,
    detailed_flags_of,
    identity,
    identity_of,
    landmarks,
    match_flags,
)
from audit.findings.muting import is_still_accepted, is_still_noise
from audit.findings.owners import ABOUT_FILES, follow_owners
from audit.findings.repetition import is_said_again
from audit.findings.updating import (
    FIXED,
    OPEN,
    SETTLED,
    UNCHECKED,
    Changes,
    added_in,
    in_backlog,
    moved,
    reopened,
    repeat,
    teams_of,
    under_noise,
)
from audit.models import Finding, FindingChange, Run
from audit.results import Flag, Result, Verdict
from kebivo.core.bulk import update_rows
from kebivo.core.items.claims import release_lost_claims
from kebivo.core.models.work_items import is_awake
from knowledge.models import KnowledgeBase

STATE = (
    "identity",
    "status",
    "closed_at",
    "is_told",
    "is_other_team_told",
    "run",
    "has_come_back",
    "muted_faults",
    "added_in",
)
CHUNK = 2_000
WHY_UNCHECKED = "Nobody has seen it fixed. What it is about was deleted, moved, renamed or left out of the audit."
WHY_UNCHECKED_IN_PLACE = {
    "stale_note": "Its note no longer says when it was updated, so its age can't be told.",
    "front_matter_missing": "Its note has no front matter, and the audit no longer asks for any.",
    "front_matter_invalid": "Its note has no front matter any more, and the audit asks for none.",
    "broken_link": "The link is still there, but is not judged as before, as when a generator or config changes.",
    "broken_anchor": (
        "The link is still there, but is not judged as before: either a site's generator or config has changed, "
        "or the note that it leads to was deleted, moved, renamed or left out of the audit."
    ),
    "conflicting_notes": "Both sentences still stand, but are no longer compared, as after a new title or status.",
}
"""For a finding whose own notes are all still audited."""


class Comparison:
    """One run's flags beside the stored findings. `results` are those of the checks that looked."""

    def __init__(self, knowledge_base: KnowledgeBase, results: Mapping[str, Result]) -> None:
        self.knowledge_base, self.results = knowledge_base, results
        flags = [flag for result in results.values() for flag in result.flags]
        self.known = self._stored({identity(flag) for flag in flags}) if knowledge_base.pk else []
        self.matches = match_flags(self.known, flags)
        self._passed = {identity(flag) for result in results.values() for flag in result.passed}
        self._undecided = {identity(flag) for result in results.values() for flag in result.undecided}
        self._raised = {
            landmark for match in self.matches for flag in match.flags for landmark in landmarks(flag, match.identity)
        }

    def _stored(self, faults: set[str]) -> list[Finding]:
        """Those that this run may close, and those that it may have found again."""
        findings = self.knowledge_base.findings
        states = [code for code, kind in KINDS.items() if kind.check in self.results and not kind.is_event]
        known = list(findings.filter(status=OPEN, code__in=states))
        closed = findings.filter(code__in=set(states).intersection(FOLLOWED_BY_PLACE)).exclude(status=OPEN)
        keys = faults - {finding.key for finding in known}
        keys.update(key for key, fault in closed.values_list("key", "identity") if fault in faults or not fault)
        wanted = list(keys)
        for start in range(0, len(wanted), CHUNK):
            known += findings.filter(key__in=wanted[start : start + CHUNK])
        return known

    def unmuted_flags(self) -> list[Flag]:
        """Each is marked new unless its finding was already known at that place, and not fixed."""
        shown = []
        for match in self.matches:
            finding, first = match.finding, match.flags[0]
            if finding and (finding.is_snoozed or is_still_noise(finding, first.message, first.details)):
                continue
            if finding and finding.status == Finding.Status.AGENT_RIGHT:
                continue
            if finding and finding.status not in SETTLED and not is_said_again(finding, first):
                before = {None, *finding.paths.split("\n")}
                is_accepted = is_still_accepted(finding, first.message, first.details)
                for flag in match.flags:
                    flag.is_new = flag.path not in before or finding.is_in_backlog != is_accepted
                    flag.is_in_backlog = is_accepted
            shown += match.flags
        return shown

    def save(self, run: Run) -> None:
        self._open_new(run)
        changes, found = Changes(), set()
        continued = []
        for match in self.matches:
            if match.finding and match.finding in found:
                continued.append((split_off(match.finding, match.flags), match))
            elif match.finding:
                found.add(match.finding)
                continued.append((match.finding, match))
        for finding, match in continued:
            if finding.code == WRONG_ANSWER:
                repeat(finding, match.flags[0], run, changes)
            else:
                self._refresh(finding, match, run, changes)
        for finding in self.known:
            if finding.status == OPEN and finding not in found:
                self._close(finding, run, changes)
        self._write(changes, run)

    def _open_new(self, run: Run) -> None:
        """In chunks, so that a first audit's rows are never all in memory."""
        new = [match for match in self.matches if match.finding is None]
        for start in range(0, len(new), CHUNK):
            Finding.objects.bulk_create(_opened(match, run) for match in new[start : start + CHUNK])

    def _missing_places(self, finding: Finding) -> list[tuple[Flag, Verdict]]:
        """Those at which this run raised no flag, each with what its check says of it."""
        fault, result = identity_of(finding), self.results[finding.check_name]
        missing = [flag for flag in detailed_flags_of(finding) if self._raised.isdisjoint(landmarks(flag, fault))]
        if fault in self._undecided or finding.code in result.unchecked_codes:
            return [(flag, Verdict.UNDECIDED) for flag in missing]
        if fault in self._passed:
            return [(flag, Verdict.PASSED) for flag in missing]
        return [(flag, result.verdict_on(flag)) for flag in missing]

    def _close(self, finding: Finding, run: Run, changes: Changes) -> None:
        missing = self._missing_places(finding)
        verdicts = {verdict for _, verdict in missing}
        if Verdict.UNDECIDED in verdicts:
            return
        if verdicts == {Verdict.PASSED}:
            finding.status = FIXED
            changes.log(finding, "Fixed")
        else:
            finding.status = UNCHECKED
            changes.log(finding, "No longer checked", self._why_unchecked(finding, missing))
        finding.closed_at = run.started_at
        changes.rows.append(finding)

    def _why_unchecked(self, finding: Finding, missing: list[tuple[Flag, Verdict]]) -> str:
        if finding.code not in WHY_UNCHECKED_IN_PLACE:
            return WHY_UNCHECKED
        flags = [flag for flag, verdict in missing if verdict == Verdict.NOT_CHECKED]
        paths = {flag.path for flag in flags}
        if finding.code == "conflicting_notes":
            paths |= {flag.target for flag in flags}
        if paths <= self._audited_paths:
            return f"Nobody has seen it fixed. {WHY_UNCHECKED_IN_PLACE[finding.code]}"
        return WHY_UNCHECKED

    @cached_property
    def _audited_paths(self) -> set[str]:
        return set(self.knowledge_base.notes.values_list("path", flat=True))

    def _refresh(self, finding: Finding, match: Match, run: Run, changes: Changes) -> None:
        missing = self._missing_places(finding) if finding.status == OPEN else []
        values = content_of(match.flags + [flag for flag, verdict in missing if verdict == Verdict.UNDECIDED])
        values["identity"] = match.identity
        if dropped := {flag.path for flag, verdict in missing if verdict == Verdict.NOT_CHECKED}:
            changes.log(
                finding, f"No longer checked in {len(dropped):,} of its notes", self._why_unchecked(finding, missing)
            )
        if finding.code in SHARED_SUBJECTS:
            values["added_in"] = added_in(finding, match, run)
        if finding.is_in_backlog:
            values |= in_backlog(finding, match.flags[0], run, changes)
        if finding.is_noise:
            values |= under_noise(finding, match.flags[0], changes)
        if finding.status in (*SETTLED, UNCHECKED):
            values |= reopened(finding, run, changes)
        if finding.code not in ABOUT_FILES and not finding.handed_to_id:
            values |= moved(finding, match.flags[0], changes)
        if any(getattr(finding, name) != value for name, value in values.items()):
            for name, value in values.items():
                setattr(finding, name, value)
            changes.rows.append(finding)

    def _write(self, changes: Changes, run: Run) -> None:
        stored = self.knowledge_base.findings
        update_rows(changes.rows, [*CONTENT, *STATE])
        update_rows(changes.unmuted, ["is_noise"])
        update_rows(changes.unaccepted, ["is_in_backlog", "accepted_at"])
        update_rows(changes.moved, ["team", "other_team"])
        if changes.moved:  # someone may have handed one over while the audit ran
            stored.exclude(handed_to=None).update(team=F("handed_to"), other_team=None)
        if changes.history:
            stored.filter(status=FIXED).exclude(is_awake()).update(snoozed_until=None)  # if it comes back, that is news
            stored.filter(is_awake(), run=run).update(waiting_since=timezone.now())
        FindingChange.objects.bulk_create(changes.history)
        if any(finding.assignee_id for finding in changes.moved):
            release_lost_claims()
        if "notes" in self.results:
            follow_owners(self.knowledge_base.pk, only_open=True)


def _opened(match: Match, run: Run) -> Finding:
    first = match.flags[0]
    return Finding(
        knowledge_base_id=run.knowledge_base_id,
        key=fresh_key() if first.code in FOLLOWED_BY_PLACE else match.identity,
        identity=match.identity,
        code=first.code,
        check_name=KINDS[first.code].check,
        run=run,
        first_seen_at=run.started_at,
        waiting_since=timezone.now(),
        **teams_of(first),
        **content_of(match.flags),
    )
