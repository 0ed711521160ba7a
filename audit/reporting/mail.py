"""Mails each team its new findings, at most once a night."""

from datetime import date

from django.conf import settings
from django.db import transaction

from audit.models import Finding
from kebivo.core.links import console_url
from kebivo.core.models import Team
from kebivo.core.notifications.outbox import Notice, queue_notice, team_mailbox
from kebivo.lib.text import count

LISTED = 10


@transaction.atomic
def tell_teams(night: date) -> None:
    """What turns up after a team's mail has gone waits for the next night's."""
    untold, key = Finding.objects.pressing().filter(is_told=False), f"findings:{night}"
    for team in Team.objects.filter(pk__in=untold.values("team")):
        mailbox, findings = team_mailbox(team), untold.filter(team=team)
        if mailbox is None or mailbox.deliveries.filter(key=key).exists():
            continue
        news, url = count(findings.count(), "new finding"), f"{settings.BASE_URL}/admin/audit/finding/"
        entries = [f"{finding}\n{console_url(finding)}" for finding in findings.order_by("-weight", "pk")[:LISTED]]
        text = "\n\n".join([f"The audit has {news} for {team}. The most pressing:", *entries, f"All of them: {url}"])
        payload = {"event_type": "audit_findings", "team": team.name, "url": url}
        queue_notice(
            Notice(
                key=key, subject=f"[Audit] {team} — {news}", text=text, url=url, payload=payload, team_ids=[team.pk]
            ),
            to=[mailbox],
        )
        findings.update(is_told=True)
