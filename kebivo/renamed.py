"""The names that an earlier release had, and where each is now. Importing an old name gives the present object.

To move or rename a public name, add it here. No other file keeps an old name, but for the modules that a release
offers, which stay real files.
"""

import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

RENAMED: dict[str, str] = {
    "audit.activity": "audit.conversations.activity",
    "audit.admin.posted": "audit.admin.activity",
    "audit.api": "audit.conversations.api",
    "audit.attribution": "audit.checks.writes.attribution",
    "audit.behaviour": "audit.checks.behaviour",
    "audit.behaviour.assertions": "audit.checks.behaviour.assertions",
    "audit.behaviour.files": "audit.checks.behaviour.files",
    "audit.behaviour.history": "audit.checks.behaviour.history",
    "audit.checks.behaviour:Trial": "audit.checks.behaviour.check:Trial",
    "audit.checks.behaviour:run": "audit.checks.behaviour.check:run",
    "audit.checks.conflicts": "audit.checks.notes.conflicts",
    "audit.checks.drift:Drift": "audit.checks.drift.check:Drift",
    "audit.checks.drift:VALUES_KEPT": "audit.checks.drift.check:VALUES_KEPT",
    "audit.checks.drift:run": "audit.checks.drift.check:run",
    "audit.checks.notes:note_faults": "audit.checks.notes.check:note_faults",
    "audit.checks.notes:run": "audit.checks.notes.check:run",
    "audit.checks.rules:MESSAGES": "audit.checks.rules.check:MESSAGES",
    "audit.checks.rules:Rules": "audit.checks.rules.check:Rules",
    "audit.checks.rules:run": "audit.checks.rules.check:run",
    "audit.checks.writes:LETTERS": "audit.checks.writes.check:LETTERS",
    "audit.checks.writes:Snapshot": "audit.checks.writes.check:Snapshot",
    "audit.checks.writes:run": "audit.checks.writes.check:run",
    "audit.demand": "audit.checks.notes.demand",
    "audit.digest": "audit.reporting.digest_notice",
    "audit.findings:CHUNK": "audit.findings.tracking:CHUNK",
    "audit.findings:CONTENT": "audit.findings.tracking:CONTENT",
    "audit.findings:Comparison": "audit.findings.tracking:Comparison",
    "audit.findings:IN_DEMAND": "audit.findings.tracking:IN_DEMAND",
    "audit.findings:MAX_REACH": "audit.findings.tracking:MAX_REACH",
    "audit.findings:PLACE_KEYS": "audit.findings.tracking:PLACE_KEYS",
    "audit.findings:SHARED_SUBJECTS": "audit.findings.tracking:SHARED_SUBJECTS",
    "audit.findings:STATE": "audit.findings.tracking:STATE",
    "audit.findings:by_identity": "audit.findings.tracking:by_identity",
    "audit.findings:flags_of": "audit.findings.tracking:flags_of",
    "audit.findings:identity": "audit.findings.tracking:identity",
    "audit.findings:most_pressing_first": "audit.findings.tracking:most_pressing_first",
    "audit.findings:weight": "audit.findings.tracking:weight",
    "audit.forgetting": "audit.erasure",
    "audit.grading": "audit.checks.grading",
    "audit.jobs": "audit.tasks",
    "audit.kinds": "audit.findings.kinds",
    "audit.lines": "audit.reporting.digest",
    "audit.metrics": "audit.checks.drift",
    "audit.metrics.claims": "audit.checks.drift.claims",
    "audit.metrics.ledger": "audit.checks.drift.ledger",
    "audit.metrics.periods": "audit.checks.drift.periods",
    "audit.metrics.statements": "audit.checks.drift.statements",
    "audit.noise": "audit.findings.noise",
    "audit.output": "audit.reporting.terminal",
    "audit.period": "audit.reporting.digest_period",
    "audit.positions": "audit.checks.checkpoints",
    "audit.posted": "audit.conversations.ingest",
    "audit.reports": "audit.reporting.markdown",
    "audit.rule_trial": "audit.checks.rules.preview",
    "audit.team_notices": "audit.reporting.mail",
    "audit.transcripts": "audit.conversations",
    "audit.transcripts.events": "audit.conversations.turns",
    "audit.transcripts.formats": "audit.conversations.formats",
    "audit.transcripts.formats.base": "audit.conversations.formats.base",
    "audit.transcripts.formats.claude": "audit.conversations.formats.claude",
    "audit.transcripts.formats.kebivo": "audit.conversations.formats.kebivo",
    "audit.transcripts.formats.langchain": "audit.conversations.formats.langchain",
    "audit.transcripts.formats.openai_chat": "audit.conversations.formats.openai_chat",
    "audit.transcripts.formats.openai_responses": "audit.conversations.formats.openai_responses",
    "audit.transcripts.formats.otel": "audit.conversations.formats.otel",
    "audit.transcripts.reading": "audit.conversations.transcript",
    "audit.transcripts.recorder": "audit.conversations.recorder",
    "audit.transcripts.records": "audit.conversations.log_files",
    "audit.transcripts.seen": "audit.conversations.seen",
    "audit.transcripts.tools": "audit.conversations.tools",
    "feedback.evals.running": "feedback.evals.evaluation",
    "feedback.gaps.admin.buttons": "feedback.gaps.admin.actions",
    "feedback.gaps.batch": "feedback.gaps.grouping.batch",
    "feedback.gaps.catching_up": "feedback.gaps.grouping.backfill",
    "feedback.gaps.forgetting": "feedback.gaps.erasure",
    "feedback.gaps.grouping:BATCH_SIZE": "feedback.gaps.grouping.reports:BATCH_SIZE",
    "feedback.gaps.grouping:TURN_SECONDS": "feedback.gaps.grouping.reports:TURN_SECONDS",
    "feedback.gaps.grouping:group_imported": "feedback.gaps.grouping.reports:group_imported",
    "feedback.gaps.grouping:group_pending": "feedback.gaps.grouping.reports:group_pending",
    "feedback.gaps.grouping:lock_project": "feedback.gaps.grouping.reports:lock_project",
    "feedback.gaps.grouping:pending_reports": "feedback.gaps.grouping.reports:pending_reports",
    "feedback.gaps.matching": "feedback.gaps.grouping.matching",
    "feedback.gaps.similarity": "feedback.gaps.grouping.similarity",
    "feedback.gaps.wording": "feedback.gaps.grouping.fingerprints",
    "feedback.jobs": "feedback.tasks",
    "feedback.reviews.api.records": "feedback.reviews.api.rejections",
    "feedback.reviews.differences": "feedback.reviews.diffs",
    "feedback.reviews.forgetting": "feedback.reviews.erasure",
    "feedback.reviews.moves": "feedback.reviews.transitions",
    "kebivo.api_settings": "kebivo.api.settings",
    "kebivo.console_settings": "kebivo.console.settings",
    "kebivo.core.admin": "kebivo.console.admin",
    "kebivo.core.admin.agents": "kebivo.console.admin.agents",
    "kebivo.core.admin.deliveries": "kebivo.console.admin.deliveries",
    "kebivo.core.admin.destinations": "kebivo.console.admin.destinations",
    "kebivo.core.admin.people": "kebivo.console.admin.people",
    "kebivo.core.admin.projects": "kebivo.console.admin.projects",
    "kebivo.core.admin.tokens": "kebivo.console.admin.tokens",
    "kebivo.core.api.access": "kebivo.api.authentication",
    "kebivo.core.api.errors:MAX_FIELD_ERRORS": "kebivo.api.errors:MAX_FIELD_ERRORS",
    "kebivo.core.api.errors:field_errors": "kebivo.api.errors:field_errors",
    "kebivo.core.api.errors:invalid": "kebivo.api.errors:invalid",
    "kebivo.core.api.errors:not_found": "kebivo.api.errors:not_found",
    "kebivo.core.api.errors:storage_errors": "kebivo.api.errors:storage_errors",
    "kebivo.core.api.errors:too_large": "kebivo.api.errors:too_large",
    "kebivo.core.api.errors:unauthorized": "kebivo.api.errors:unauthorized",
    "kebivo.core.api.errors:unexpected": "kebivo.api.errors:unexpected",
    "kebivo.core.api.fields": "kebivo.api.fields",
    "kebivo.core.api.idempotency": "kebivo.api.idempotency",
    "kebivo.core.api.rate_limit": "kebivo.api.throttling",
    "kebivo.core.api.schema": "kebivo.api.schema",
    "kebivo.core.api.views": "kebivo.api.views",
    "kebivo.core.console": "kebivo.console",
    "kebivo.core.console.access": "kebivo.console.access",
    "kebivo.core.console.buttons": "kebivo.console.actions",
    "kebivo.core.console.charts": "kebivo.console.charts",
    "kebivo.core.console.exporting": "kebivo.console.csv_export",
    "kebivo.core.console.fields": "kebivo.console.fields",
    "kebivo.core.console.filters": "kebivo.console.filters",
    "kebivo.core.console.items": "kebivo.console.item_page",
    "kebivo.core.console.menu": "kebivo.console.menu",
    "kebivo.core.console.once": "kebivo.console.shown_once",
    "kebivo.core.console.pages": "kebivo.console.bases",
    "kebivo.core.console.paging": "kebivo.console.pagination",
    "kebivo.core.console.panels": "kebivo.console.panels",
    "kebivo.core.console.stale_forms": "kebivo.console.stale_forms",
    "kebivo.core.console.working": "kebivo.console.work_items",
    "kebivo.core.dates": "kebivo.lib.dates",
    "kebivo.core.dotted": "kebivo.lib.dotted_paths",
    "kebivo.core.forgetting": "kebivo.core.retention",
    "kebivo.core.invitations": "kebivo.core.notifications.invitations",
    "kebivo.core.items.pressing": "kebivo.core.items.priority",
    "kebivo.core.items.undoing": "kebivo.core.items.undo",
    "kebivo.core.jobs:JOBS": "kebivo.core.tasks:JOBS",
    "kebivo.core.judge": "kebivo.core.llm.judge",
    "kebivo.core.mcp_config": "kebivo.api.mcp_config",
    "kebivo.core.meaning": "kebivo.nlp",
    "kebivo.core.meaning.contrast": "kebivo.nlp.near_misses",
    "kebivo.core.meaning.loading": "kebivo.core.llm.embeddings",
    "kebivo.core.meaning.model": "kebivo.nlp.embeddings",
    "kebivo.core.meaning.nearest": "kebivo.nlp.nearest_neighbours",
    "kebivo.core.meaning.words": "kebivo.nlp.keywords",
    "kebivo.core.models.notices": "kebivo.core.models.notifications",
    "kebivo.core.notices": "kebivo.core.notifications",
    "kebivo.core.notices.bursts": "kebivo.core.notifications.bursts",
    "kebivo.core.notices.channels": "kebivo.core.notifications.channels",
    "kebivo.core.notices.channels.base": "kebivo.core.notifications.channels.base",
    "kebivo.core.notices.channels.email": "kebivo.core.notifications.channels.email",
    "kebivo.core.notices.channels.slack": "kebivo.core.notifications.channels.slack",
    "kebivo.core.notices.channels.webhook": "kebivo.core.notifications.channels.webhook",
    "kebivo.core.notices.destinations": "kebivo.core.notifications.destinations",
    "kebivo.core.notices.outbox": "kebivo.core.notifications.outbox",
    "kebivo.core.notices.personal": "kebivo.core.notifications.personal",
    "kebivo.core.notices.retries": "kebivo.core.notifications.retries",
    "kebivo.core.notices.sending": "kebivo.core.notifications.sending",
    "kebivo.core.phrases": "kebivo.lib.text",
    "kebivo.core.replies": "kebivo.nlp.detectors",
    "kebivo.core.replies.citations": "kebivo.nlp.detectors.citations",
    "kebivo.core.replies.figures": "kebivo.nlp.detectors.figures",
    "kebivo.core.replies.model_names": "kebivo.nlp.detectors.model_names",
    "kebivo.core.replies.patterns": "kebivo.nlp.patterns",
    "kebivo.core.replies.personal_data": "kebivo.nlp.detectors.personal_data",
    "kebivo.core.replies.refusals": "kebivo.nlp.detectors.refusals",
    "kebivo.core.replies.reply": "kebivo.nlp.detectors.reply",
    "kebivo.core.replies.server_paths": "kebivo.nlp.detectors.server_paths",
    "kebivo.core.replies.text": "kebivo.nlp.spans",
    "kebivo.core.specs": "kebivo.lib.validation",
    "kebivo.core.spreadsheets": "kebivo.lib.csv_files",
    "kebivo.core.tags": "kebivo.lib.tags",
    "kebivo.core.templatetags": "kebivo.console.templatetags",
    "kebivo.core.templatetags.console": "kebivo.console.templatetags.console",
    "kebivo.core.text_files": "kebivo.lib.encoding",
    "kebivo.core.wording": "kebivo.nlp.normalisation",
    "kebivo.core.work": "kebivo.core.jobs",
    "kebivo.core.work.broker": "kebivo.core.jobs.broker",
    "kebivo.core.work.jobs": "kebivo.core.jobs.registry",
    "kebivo.core.work.leases": "kebivo.core.jobs.leases",
    "kebivo.core.work.pulse": "kebivo.core.jobs.heartbeat",
    "kebivo.core.yaml_files": "kebivo.lib.yaml_files",
    "kebivo.site.accounts.guessing": "kebivo.site.accounts.login_throttle",
    "kebivo.site.accounts.signing_in": "kebivo.site.accounts.login",
    "kebivo.site.backups.backing_up": "kebivo.site.backups.backup",
    "kebivo.site.backups.restoring": "kebivo.site.backups.restore",
    "kebivo.site.console": "kebivo.site.admin_site",
    "kebivo.site.forgetting": "kebivo.site.erasure",
    "kebivo.site.jobs": "kebivo.site.tasks",
    "kebivo.site.server.running": "kebivo.site.server.data_lock",
    "knowledge.conflicts.quantities": "kebivo.nlp.quantities",
    "knowledge.conflicts.reading": "knowledge.conflicts.claims",
    "knowledge.facts": "knowledge.metadata",
    "knowledge.files": "knowledge.sources.folder",
    "knowledge.git": "knowledge.sources.git",
    "knowledge.jobs": "knowledge.tasks",
    "knowledge.links:Broken": "knowledge.links.resolver:Broken",
    "knowledge.links:Resolver": "knowledge.links.resolver:Resolver",
    "knowledge.links:UNOPENED": "knowledge.links.resolver:UNOPENED",
    "knowledge.links:path_key": "knowledge.links.resolver:path_key",
    "knowledge.links:split_target": "knowledge.links.resolver:split_target",
    "knowledge.parsing": "knowledge.formats.markdown",
    "knowledge.parsing.anchors": "knowledge.formats.markdown.anchors",
    "knowledge.parsing.blocks": "knowledge.formats.markdown.blocks",
    "knowledge.parsing.dialects": "knowledge.formats.markdown.dialects",
    "knowledge.parsing.front_matter": "knowledge.formats.markdown.front_matter",
    "knowledge.parsing.markdown": "knowledge.formats.markdown.body",
    "knowledge.parsing.note": "knowledge.formats.markdown.note",
    "knowledge.reading": "knowledge.formats.conversion",
    "knowledge.search.cutting": "knowledge.search.chunking",
    "knowledge.search.finding": "knowledge.search.retrieval",
    "knowledge.suggestions": "knowledge.links.suggestions",
}
"""From `module:name` to `module:name`, or from a module that is gone to the one that has the rest of its names."""

_OLD_MODULES = {old.partition(":")[0] for old in RENAMED}


def _look_up(module: str, name: str) -> Any:
    if place := RENAMED.get(f"{module}:{name}"):
        return resolve_name(place)
    if f"{module}.{name}" in _OLD_MODULES:
        return import_module(f"{module}.{name}")
    if module in RENAMED and not name.startswith("__"):
        return getattr(import_module(RENAMED[module]), name)
    raise AttributeError(f"module {module!r} has no attribute {name!r}")


class _Loader(SourceFileLoader):
    """Loads a module as usual, if it still has a file, and has it answer for the names that it lost."""

    def exec_module(self, module: ModuleType) -> None:
        if self.path:
            super().exec_module(module)
        vars(module)["__getattr__"] = partial(_look_up, module.__name__)


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _OLD_MODULES:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.origin is None:  # an upgraded checkout may keep an old folder for its caches
            return ModuleSpec(name, _Loader(name, ""), is_package=True)
        spec.loader = _Loader(name, spec.origin)
        return spec


def install() -> None:
    sys.meta_path.insert(0, _Finder())
