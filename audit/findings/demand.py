"""A stale note matters most when agents cite it or people ask about it."""

from contextlib import suppress
from datetime import timedelta

from audit.checks.checkpoints import save_bookmark, state_of
from audit.context import Audit
from audit.results import Bookmark, Flag
from feedback.gaps.models import GapGroup
from kebivo.core.llm.embeddings import NoModel, load_model

CITED_FOR = timedelta(days=30)
MOST_ASKED = 100
CUTTING_SECONDS = 20


def mark_demand(audit: Audit, flags: list[Flag]) -> None:
    cited, stale = _cited(audit), [flag for flag in flags if flag.code == "stale_note"]
    asked = _asked_about(audit) if stale and audit.knowledge_base.pk else set()
    for flag in stale:
        reasons = []
        if flag.path in cited:
            reasons.append("Agents cite it.")
        if flag.path in asked:
            reasons.append("People ask about it.")
        if reasons:
            flag.is_in_demand = True
            flag.message = " ".join([flag.message, *reasons])


def _cited(audit: Audit) -> set[str]:
    earlier, now = state_of(audit.knowledge_base, "cited") or {}, audit.now.timestamp()
    cited = {path: at for path, at in earlier.items() if now - at < CITED_FOR.total_seconds()}
    cited |= dict.fromkeys(audit.cited, now)
    if cited != earlier and not audit.is_dry:
        save_bookmark(audit.knowledge_base, "cited", Bookmark(state=cited))
    return set(cited)


def _asked_about(audit: Audit) -> set[str]:
    groups = GapGroup.objects.filter(project__knowledge__knowledge_base=audit.knowledge_base).unfinished()
    if not (most_asked := list(groups.order_by("-occurrence_count")[:MOST_ASKED])):
        return set()
    from audit.fixes.suggesting import matches_for
    from knowledge.search.chunking import cut_notes

    if not audit.is_dry:  # where cron runs the audit, there may be no worker that has done it
        model = None
        with suppress(NoModel):
            model = load_model()
        cut_notes(model, seconds=CUTTING_SECONDS)
    found = (match for group in most_asked for match in matches_for(group, audit.knowledge_base)[:1])
    return {match.note.path for match in found if match.is_on_topic}
