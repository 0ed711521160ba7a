"""Every change to the knowledge base, and whether anyone is known to have made it."""

import hashlib
import os
from collections import defaultdict
from datetime import datetime

from audit.checks.checkpoints import state_of
from audit.checks.writes.attribution import Change, agent_called, attribute, changes_between
from audit.context import Audit
from audit.conversations.activity import FIRST_LOOK, Activity
from audit.conversations.turns import WRITE, Event
from audit.results import Flag, Result
from knowledge.links.resolver import path_key
from knowledge.sources import git
from knowledge.sources.folder import is_under

Snapshot = dict[str, list[str]]
"""For each path, its stamp and the digest of its content."""
LETTERS = {"A": "added", "C": "added", "D": "deleted", "R": "renamed"}


def run(audit: Audit) -> Result:
    root, before = audit.index.listing.root, None if audit.is_replay else state_of(audit.knowledge_base, "writes")
    head = git.head(root)
    if not (before or head) and audit.is_dry:
        return Result(skipped="no git history or earlier run to compare with")
    since = datetime.fromisoformat(before["at"]) if before else audit.now - FIRST_LOOK
    activity = Activity(audit, "writes", look_back=max(FIRST_LOOK, audit.now - since), up_to_now=True)
    written = _written(audit, activity)
    files = _snapshot(audit, before["files"] if before else {}) if before or not audit.is_dry else {}
    activity.bookmark.state = {"at": audit.now.isoformat(), "head": head, "files": files}
    commits = git.commits(root, f"{before['head']}..HEAD") if head and before and before["head"] else None
    if head and commits is None:
        commits = git.commits(
            root, f"--since={since.isoformat()}", *[f"--until={audit.now.isoformat()}"] * audit.is_replay
        )
    dirty = git.uncommitted(root) if head else []
    if before:
        changes = changes_between(
            *({path: each[1] for path, each in look.items()} for look in (before["files"], files))
        )
        changes = [change for change in changes if change.change != "deleted" or _is_watched(audit, change.path)]
    else:
        changes = _from_history(audit, commits or [], dirty, since)
    result = Result(counts={"writes": len(changes), "baselines": int(not (before or head))}, bookmark=activity.bookmark)
    _judge(audit, result, changes, written, commits or [], {path for _, *paths in dirty for path in paths})
    return result


def _is_watched(audit: Audit, path: str) -> bool:
    is_hidden = "/." in f"/{path}" or is_under(path, audit.knowledge_base.reports)
    return not (is_hidden or audit.index.listing.is_ignored(path))


def _written(audit: Audit, activity: Activity) -> dict[str, list[Event]]:
    written = defaultdict(list)
    for event in activity.events():
        if event.type == WRITE and (path := audit.place(event.path, event.cwd)):
            written[path_key(path)].append(event)
    return written


def _snapshot(audit: Audit, before: Snapshot) -> Snapshot:
    listing, files, known = audit.index.listing, {}, audit.index.digests_read()
    for path, stamp in listing.watched.items():
        if not _is_watched(audit, path):
            continue
        if stamp and path in before and before[path][0] == stamp:
            files[path] = before[path]
        elif path in known:
            files[path] = [stamp, known[path]]
        else:
            try:
                with open(listing.on_disk(path), "rb") as file:  # noqa: PTH123
                    files[path] = [stamp, hashlib.file_digest(file, "sha256").hexdigest()[:40]]
            except OSError:
                files[path] = before.get(path, ["", ""])
    return files


def _from_history(
    audit: Audit, commits: list[git.Commit], dirty: list[tuple[str, str, str]], since: datetime
) -> list[Change]:
    """A first run has no earlier look, so it takes the last day's commits and unsaved work."""
    recent = [each for each in dirty if _modified_at(audit, each[1]) >= since.timestamp()]
    changes: dict[str, Change] = {}
    for letter, path, old in [*(each for commit in reversed(commits) for each in commit.files), *recent]:
        earlier = changes.pop(old or path, None)
        if earlier and earlier.change == "added":
            changes |= {} if letter == "D" else {path: Change(path, "added")}
        else:
            changes[path] = earlier if earlier and letter == "M" else Change(path, LETTERS.get(letter, "modified"), old)
    return sorted(change for change in changes.values() if _is_watched(audit, change.path))


def _modified_at(audit: Audit, path: str) -> float:
    try:
        return os.lstat(audit.index.listing.on_disk(path)).st_mtime
    except OSError:
        return audit.now.timestamp()


def _judge(
    audit: Audit,
    result: Result,
    changes: list[Change],
    written: dict[str, list[Event]],
    commits: list[git.Commit],
    dirty: set[str],
) -> None:
    areas = {name: agent.writes for name, agent in audit.agents.items()}
    authors = defaultdict(list)
    for commit in commits:
        for _, *paths in commit.files:
            for path in filter(None, paths):
                authors[path].append((commit.name, agent_called(commit.name, commit.email, areas)))
    for change in changes:
        events = [event for path in change[::2] for event in written.get(path_key(path), ())]
        signed = [author for path in change[::2] for author in authors.get(path, ())]
        writers = {event.agent for event in events} | {agent for _, agent in signed if agent}
        people = [name for name, agent in signed if not agent]
        verdict = attribute(change, areas=areas, writers=writers, people=people, is_committed=change.path not in dirty)
        row = {"path": change.path, "change": change.change, "source": verdict.source, "by": verdict.by or None}
        result.rows.append(row | ({"old_path": change.old_path} if change.old_path else {}))
        if verdict.cause:
            result.flags.append(
                Flag(
                    code="unexplained_write",
                    subject=f"{change.path} {audit.now.isoformat()}",
                    message=f"This file was {change.change}: {verdict.cause}.",
                    path=change.path,
                    agent=verdict.by or None,
                    event_ids=[event.id for event in events[:20]],
                    team_id=audit.index.team_id(change.path),
                )
            )
