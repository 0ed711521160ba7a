"""“Still correct”: an owner has read a note and found nothing to change. Its clock restarts, for that text alone."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from audit.findings.matching import identity
from audit.models import Finding
from audit.results import Flag
from kebivo.core.items.undo import Part
from kebivo.core.items.working import lock
from kebivo.core.models import User
from kebivo.lib.errors import Conflict, Refusal
from knowledge.models import Confirmation, Note, text_digest

STALE = "stale_note"


@transaction.atomic
def confirm_note(note: Note, *, by: User, seen: str = "", comment: str = "") -> None:
    """`seen` is the `content_id` of the text that the person was shown."""
    findings = _locked_findings(note)
    note = _as_it_is_now(note, by)
    if seen and seen != note.content_id:
        raise Conflict("The note has changed since you opened it. Please read it again.")
    if not text_digest(note.content_id):
        raise Refusal("Kebivo can't read this note, so it couldn't tell when it changes.")
    now, latest = timezone.now(), note.confirmation
    zone = note.knowledge_base.zone
    open_findings = [finding for finding in findings if finding.status == Finding.Status.OPEN]
    if latest and latest.at.astimezone(zone).date() == now.astimezone(zone).date() and not open_findings:
        raise Conflict(f"{latest.by} has marked it as still correct today.")
    note.knowledge_base.confirmations.create(path=note.path, digest=text_digest(note.content_id), by=by, at=now)
    for finding in open_findings:
        Finding.objects.filter(pk=finding.pk).update(status=Finding.Status.CONFIRMED, closed_at=now)
        finding.log("Marked as still correct", by=by, text=comment)


def confirm_stale_note(finding: Finding, *, by: User, seen: str = "", comment: str = "") -> None:
    if finding.code != STALE or finding.status != Finding.Status.OPEN:
        raise Conflict("Only an open finding about a stale note can be marked as still correct.")
    if (note := note_of(finding)) is None:
        raise Conflict("Its note has been moved or deleted.")
    confirm_note(note, by=by, seen=seen, comment=comment)


@transaction.atomic
def withdraw_confirmation(note: Note, *, by: User) -> None:
    """Takes back the latest one, so that any before it counts again."""
    findings = _locked_findings(note)
    if (latest := _as_it_is_now(note, by).confirmation) is None:
        raise Conflict("Nobody has marked this text as still correct.")
    latest.delete()
    for finding in findings:
        if finding.status == Finding.Status.CONFIRMED and finding.closed_at == latest.at:
            Finding.objects.filter(pk=finding.pk).update(status=Finding.Status.OPEN, closed_at=None)
            finding.log("“Still correct” taken back", by=by)


def note_of(finding: Finding) -> Note | None:
    return Note.objects.filter(knowledge_base=finding.knowledge_base_id, path=finding.places[0].get("path")).first()


def _as_it_is_now(note: Note, user: User) -> Note:
    present = Note.objects.select_for_update(no_key=True).filter(pk=note.pk).first()
    if present is None or user.is_read_only or not Note.objects.visible_to(user).filter(pk=note.pk).exists():
        raise Refusal("Only the team that owns a note can say whether it is still correct.")
    return present


def _locked_findings(note: Note) -> list[Finding]:
    """Before the note, since a press on a finding's page holds that lock already."""
    findings = list(Finding.objects.filter(knowledge_base=note.knowledge_base_id, key=stale_key(note.path)))
    for finding in findings:
        lock(finding)
    return findings


def stale_key(path: str) -> str:
    return identity(Flag(code=STALE, subject=path, message=""))


def _confirmations(finding: Finding) -> QuerySet[Confirmation]:
    return Confirmation.objects.filter(knowledge_base=finding.knowledge_base_id, path=finding.places[0].get("path"))


def _latest_id(finding: Finding) -> int:
    if finding.code != STALE:
        return 0
    return _confirmations(finding).order_by("pk").values_list("pk", flat=True).last() or 0


def _drop_later(finding: Finding, latest_id: int) -> None:
    if finding.code == STALE:
        _confirmations(finding).filter(pk__gt=latest_id).delete()


CONFIRMATIONS = Part(_latest_id, _drop_later)
"""Lets the Undo button of a finding take back the confirmation too."""
