from datetime import date
from typing import Any

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.html import format_html

from audit.admin.finding_actions import FINDING_ACTIONS
from audit.admin.finding_steps import step_for
from audit.admin.outcome_badges import state_of
from audit.admin.repeats import FoldedList, LikeFilter, for_whole_rows
from audit.admin.wrong_answers import agent_to_test, nightly_test_of
from audit.findings.kinds import KINDS, WRONG_ANSWER, plain_label
from audit.findings.noise import noise_rates
from audit.models import BehaviourTest, Finding, Run, is_listed
from audit.reporting.plain_lights import NAMES
from kebivo.console.access import person
from kebivo.console.badges import badge
from kebivo.console.filters import DefaultedFilter, TeamFilter, VisibleValueFilter, by_period, by_value
from kebivo.console.menu import MenuEntry
from kebivo.console.panels import HOME, Panel, register_panel
from kebivo.console.steps import Step
from kebivo.console.work_items import WhoseFilter, WorkAdmin
from kebivo.core.models import User
from knowledge.models import Note, path_list
from knowledge.originals import in_words

LISTED_ON_A_NOTE = 100
NAMED_EVENTS = 10
URGENT = {"personal_data": "gave out personal data", WRONG_ANSWER: "contradicted a note"}
FOUND_BY = {
    "local": "Kebivo found this by comparing the two sentences, and can be wrong.",
    "judge": "It was found by the judge.",
}


class StatusFilter(DefaultedFilter):
    def views(self) -> dict[str, tuple[str, Any]]:
        return {
            "open": ("Open", is_listed()),
            "new": ("Open, without the backlog", is_listed() & Q(is_in_backlog=False)),
            "backlog": ("Backlog", is_listed() & Q(is_in_backlog=True)),
            "snoozed": ("Snoozed", Q(status="open", snoozed_until__gt=timezone.now())),
            "noise": ("Noise", Q(is_noise=True)),
            "closed": ("Closed", ~Q(status="open")),
            "unchecked": ("No longer checked", Q(status=Finding.Status.UNCHECKED)),
            "all": ("All", Q()),
        }


class KindFilter(admin.SimpleListFilter):
    title = parameter_name = "kind"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(code, plain_label(code)) for code in KINDS]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Finding]) -> QuerySet[Finding]:
        return queryset.filter(code=self.value()) if self.value() in KINDS else queryset


class LightFilter(admin.SimpleListFilter):
    title = parameter_name = "light"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(check, light.name) for check, light in NAMES.items()]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Finding]) -> QuerySet[Finding]:
        codes = [code for code, kind in KINDS.items() if kind.check == self.value()]
        return queryset.filter(code__in=codes) if codes else queryset


class AgentFilter(VisibleValueFilter):
    title = parameter_name = "agent"

    def names(self, request: HttpRequest, visible: QuerySet[Any]) -> list[str]:
        lists = visible.order_by().values_list("agents", flat=True).distinct()
        return sorted({name for names in lists for name in names.split("\n") if name})

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        name = str(self.value()).replace("\0", "")
        return queryset.filter(agents__contains=path_list(name)) if self.value() else queryset


def open_by_kind(findings: Any) -> list[tuple[str, str, int]]:
    counted = dict(findings.listed().order_by().values_list("code").annotate(Count("pk")))
    return [(code, plain_label(code), counted[code]) for code in KINDS if code in counted]


def _test_of(finding: Finding, user: User) -> BehaviourTest | None:
    if finding.code == WRONG_ANSWER:
        return nightly_test_of(finding, user)
    if not (path := finding.details.get("test")):
        return None
    tests = BehaviourTest.objects.visible_to(user)
    return tests.filter(knowledge_base=finding.knowledge_base_id, path=path, is_present=True).first()


def _with_spot(place: dict[str, Any]) -> dict[str, Any]:
    return {**place, "spot": in_words(place.get("path", ""), place.get("line"), place.get("place"))}


@admin.register(Finding)
class FindingAdmin(WorkAdmin):
    menu = MenuEntry(
        "Inbox",
        "Findings",
        "flag",
        30,
        "What the audit found wrong in the notes, or in what an agent said.",
        in_use=lambda user: Run.objects.all(),
    )
    empty_text = "No open findings. What the nightly audit finds in your teams' notes and agents shows here."
    list_display = ["problem", "kind", "state", "who", "teams", "found"]
    export_columns = ["where", "message", "kind", "state", "who_in_csv", "teams", "knowledge_base", "first_seen_at"]
    list_select_related: list[str] = []  # a join would keep the list off its index
    list_filter = [
        StatusFilter,
        LightFilter,
        KindFilter,
        AgentFilter,
        by_value("knowledge base", "knowledge_base__name"),
        TeamFilter,
        WhoseFilter,
        LikeFilter,
        by_period("found", lambda start, end: Q(first_seen_at__gte=start, first_seen_at__lt=end)),
    ]
    search_fields = ["message", "paths", "agents"]
    ordering = ["is_in_backlog", "-weight", "-id"]
    list_before_template = "audit/kinds.html"
    item_template = "audit/finding.html"
    item_actions = FINDING_ACTIONS

    def get_queryset(self, request: HttpRequest) -> QuerySet[Finding]:
        return super().get_queryset(request).prefetch_related("team", "other_team", "knowledge_base")

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> Any:
        return FoldedList

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        return {name: (for_whole_rows(run), *rest) for name, (run, *rest) in super().get_actions(request).items()}

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        visible = Finding.objects.visible_to(person(request))
        noisy = [rate for rate in noise_rates(visible) if rate.is_too_high]
        return super().changelist_view(request, {"kinds": open_by_kind(visible), "noisy": noisy})

    def item_context(self, request: HttpRequest, item: Finding) -> dict[str, Any]:
        from audit.admin.quoted_notes import has_note_changed, sides_of
        from knowledge.formats.markdown.dialects import as_quoted

        page = Paginator(item.places, 100).get_page(request.GET.get("page"))
        notes = item.knowledge_base.notes.visible_to(person(request)).filter(path__in=[p.get("path") for p in page])
        by_path = {note.path: note for note in notes.only("path", "knowledge_base", "content", "edit_address")}
        first, event_ids = item.places[0], item.places[0].get("event_ids", [])
        test = _test_of(item, person(request))
        return {
            "found_by": FOUND_BY.get(first.get("tier"), ""),
            "changed_on": date.fromisoformat(first["changed_on"]) if "changed_on" in first else None,
            "agents": item.agents.strip("\n").split("\n"),
            "agent_to_test": agent_to_test(item, person(request)),
            "event_ids": event_ids[-NAMED_EVENTS:],
            "other_events": first.get("count", len(event_ids)) - len(event_ids[-NAMED_EVENTS:]),
            "kind": self.kind(item),
            "state": self.state(item),
            "teams": self.teams(item),
            "advice": KINDS[item.code].advice,
            "is_event": KINDS[item.code].is_event,
            "page": page,
            "places": [{**_with_spot(place), "note": by_path.get(place.get("path"))} for place in page],
            "quotes": [_with_spot(quote) for quote in sides_of(item, person(request))],
            "note_says": as_quoted(item.details.get("note", "")),
            "has_note_changed": item.code == WRONG_ANSWER and has_note_changed(item),
            "test": test,
            "test_state": state_of(test) if test else "",
            "history": item.history.select_related("actor"),
        }

    def title_of(self, item: Finding) -> str:
        return item.headline

    def next_step(self, item: Finding, context: dict[str, Any]) -> Step:
        note = next((each["note"] for each in [*context["places"], *context["quotes"]] if each.get("note")), None)
        return step_for(item, note=note, test=context["test"], can_be_tested=bool(context["agent_to_test"]))

    @admin.display(description="what happened", ordering="weight")
    def problem(self, finding: Finding) -> str:
        template = '<span class="k-wrap">{}<br><span class="k-quiet k-small">{}</span></span>'
        return format_html(template, finding.headline, finding.detail)

    @admin.display(ordering="code")
    def kind(self, finding: Finding) -> str:
        return badge(plain_label(finding.code), "red" if KINDS[finding.code].is_red else "amber")

    @admin.display(description="status")
    def state(self, finding: Finding) -> str:
        if finding.is_noise:
            return badge("False alarm" if finding.code == WRONG_ANSWER else "Noise")
        if finding.is_snoozed and finding.status == Finding.Status.OPEN:
            return badge(f"Snoozed until {finding.snoozed_until:%d %b}")
        if finding.is_in_backlog and finding.status == Finding.Status.OPEN:
            return badge("Backlog")
        if finding.has_come_back and finding.status == Finding.Status.OPEN:
            return badge("Came back", "red")
        is_done = finding.status not in (Finding.Status.OPEN, Finding.Status.UNCHECKED)
        return badge(finding.get_status_display(), "fixed" if is_done else "")

    @admin.display(description="team", ordering="team__name")
    def teams(self, finding: Finding) -> str:
        if finding.repeats > 1:
            return ", ".join(finding.teams_of_repeats)
        return " and ".join(dict.fromkeys(team.name for team in (finding.team, finding.other_team) if team))

    @admin.display(ordering="first_seen_at")
    def found(self, finding: Finding) -> str:
        return f"{finding.first_seen_at:%d %b %Y}"


@register_panel(HOME)
class UrgentFindingsPanel(Panel):
    """Write next fills the first screen, and a leak shouldn't wait below it."""

    template = "audit/urgent.html"
    order = 4

    def context(self) -> dict[str, Any] | None:
        waiting = Finding.objects.visible_to(self.user).waiting().order_by()
        codes = set(waiting.filter(code__in=URGENT).values_list("code", flat=True).distinct())
        return {"kinds": [words for code, words in URGENT.items() if code in codes]} if codes else None


@register_panel(Note)
class NoteFindingsPanel(Panel):
    item: Note
    template = "audit/note_findings.html"

    def context(self) -> dict[str, Any]:
        findings = Finding.objects.visible_to(self.user).listed().filter(knowledge_base=self.item.knowledge_base_id)
        own = findings.filter(paths__contains=path_list(self.item.path))
        shown = list(own.order_by("-weight")[:LISTED_ON_A_NOTE])
        rest = own.count() - len(shown) if len(shown) == LISTED_ON_A_NOTE else 0
        return {"findings": shown, "rest": rest, "path": self.item.path}
