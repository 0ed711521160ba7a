"""Routing rules, pipelines and evals that can't do what they seem to."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from django.db.models import Exists, OuterRef

from feedback.gaps.models import EventType, GapGroup
from feedback.gaps.rules import only_tells
from feedback.models import Eval, Pipeline, Rule
from feedback.reviews.models import Handler
from kebivo.core.llm.uses import is_judge_set_up
from kebivo.core.models import Destination, Project, User
from kebivo.core.notifications.channels.webhook import length_fault
from kebivo.core.notifications.directory import read_directory
from kebivo.core.notifications.recipients import Audience, Directory, Person, recipients
from knowledge.models import Note

OWN_ONLY = "People are mailed only what their teams own, so it never reaches"
NO_FALLBACK = (
    "It has no fallback team, so only administrators see the gaps that no team's note is close to. "
    "Choose a Fallback team on its page, and then route its backlog again."
)


def of_rules() -> Iterator[tuple[Rule, str]]:
    ordered = Rule.objects.select_related("project").prefetch_related("to").order_by("project", "position", "id")
    directory = _directory()
    with_notes = Project.objects.filter(route_by_note=True, knowledge__knowledge_base__isnull=False)
    by_note = set(with_notes.values_list("pk", flat=True))
    for project, rules in groupby(ordered, key=lambda rule: rule.project):
        stopping: list[Rule] = []
        for rule in rules:
            if first := next((each for each in stopping if _covers(each, rule, set(project.default_tags))), None):
                yield (
                    rule,
                    f"It is never reached: the earlier rule “{first}” takes all its reports. Put it before that.",
                )
            elif not (rule.team_id or rule.to.all()):
                yield rule, "It has no team and no destination, so only administrators see its reports."
            elif set(rule.event_types) == {EventType.CORRECTION} and not project.accept_corrections:
                yield rule, f"It takes only corrections, and {project} doesn't accept corrections, so none can arrive."
            elif rule.by_note and not (rule.team_id and rule.to.all() and project.route_by_note):
                yield rule, "To tell of gaps routed by note, it needs a team, a destination, and routing by note."
            elif rule.team_id or not (rule.continues or (only_tells(rule) and project.pk in by_note)):
                yield from ((rule, text) for text in _unheard(rule.to.all(), rule.team_id, directory))
            else:  # a later rule or the closest note gives the team
                yield from ((rule, text) for text in _in_no_team(_listed(rule.to.all(), directory)))
            if not rule.continues:
                stopping.append(rule)


def _covers(earlier: Rule, later: Rule, default_tags: set[str]) -> bool:
    """Whether every report that matches the later rule matches the earlier one."""
    if not set(later.event_types or EventType.values) <= set(earlier.event_types or EventType.values):
        return False
    needs_all = later.match == Rule.Match.ALL or not later.tags
    least_tags = [set(later.tags)] if needs_all else [{tag} for tag in later.tags]  # of the reports that it matches
    if earlier.match == Rule.Match.ALL or not earlier.tags:
        return all(set(earlier.tags) <= tags | default_tags for tags in least_tags)
    return all(set(earlier.tags) & (tags | default_tags) for tags in least_tags)


def of_projects() -> Iterator[tuple[Project, str]]:
    yield from of_fallbacks()
    yield from _of_routing_by_note()


def _of_routing_by_note() -> Iterator[tuple[Project, str]]:
    """Only once there are notes. The setting is on from the start, and is no fault in a project that has none."""
    notes = Note.objects.filter(knowledge_base=OuterRef("knowledge__knowledge_base"))
    projects = Project.objects.filter(Exists(notes), route_by_note=True).select_related("knowledge__knowledge_base")
    members = User.objects.filter(teams=OuterRef("team"), is_active=True)
    unstaffed = Note.objects.filter(~Exists(members), team__isnull=False).values_list("knowledge_base", "team__name")
    empty_teams = sorted(unstaffed.distinct())
    strays = GapGroup.objects.unfinished().filter(project=OuterRef("pk"), teams=None, is_routed=False)
    projects = projects.annotate(has_owners=Exists(notes.exclude(team=None)), has_strays=Exists(strays))
    for project in projects.prefetch_related("rules__to"):
        base = project.knowledge.knowledge_base
        if rule := _rule_that_takes_all(project):
            yield project, f"It routes nothing by note, as the rule “{rule}” matches every report."
        elif not project.has_owners:
            yield project, f"It routes nothing by note, as no note of {base} has an owner. Give its folders to teams."
        elif names := ", ".join(name for pk, name in empty_teams if base and pk == base.pk):
            yield project, f"It routes by note to teams with no active member, so nobody is told: {names}."
        if project.has_owners and project.has_strays and not project.fallback_team_id:
            yield project, NO_FALLBACK


def _rule_that_takes_all(project: Project) -> Rule | None:
    any_report = Rule(event_types=[] if project.accept_corrections else [EventType.GAP])
    for rule in project.rules.all():
        if _covers(rule, any_report, set(project.default_tags)):
            if not only_tells(rule):
                return rule
            if not rule.continues:
                break
    return None


def of_fallbacks() -> Iterator[tuple[Project, str]]:
    directory = _directory()
    for project in Project.objects.prefetch_related("fallback_to"):
        for text in _unheard(project.fallback_to.all(), project.fallback_team_id, directory):
            yield project, f"Its fallback: {text}"


def of_pipelines() -> Iterator[tuple[Pipeline, str]]:
    directory = _directory()
    for pipeline in Pipeline.objects.defer("url", "api_key").prefetch_related("to", "gates"):
        if not (pipeline.team_id or pipeline.to.all()):
            yield pipeline, "It has no team and no destination, so nobody is told of its rejections."
        yield from ((pipeline, text) for text in _unheard(pipeline.to.all(), pipeline.team_id, directory))
        if "/" in pipeline.name:
            yield pipeline, "A name with / can't be part of an address, so its output checks can be run only by its id."
        handlers = {pipeline.default_feedback_handler, *(gate.feedback_handler for gate in pipeline.gates.all())}
        if not pipeline.runner_type and handlers & {Handler.AI, Handler.AI_WITH_REVIEW}:
            yield pipeline, "It asks for corrections but has nowhere to run them, so each is escalated."


def of_evals() -> Iterator[tuple[Eval, str]]:
    if not is_judge_set_up():
        for each in Eval.objects.filter(eval_type="llm_judge", is_active=True):
            yield each, "No model is set up to judge, so it can't run. Ops can set KEBIVO_LLM_URL and KEBIVO_LLM_MODEL."


def of_destinations() -> Iterator[tuple[Destination, str]]:
    for webhook in Destination.objects.filter(type=Destination.Type.WEBHOOK):
        if fault := length_fault(webhook.secret):
            yield webhook, f"{fault} It still signs, but make a new one."
    for chat in Destination.objects.filter(conversation_questions=True, text=Destination.Text.NONE).only("name"):
        yield chat, "It asks for questions from conversations, but gets only counts and a link, so it gets none."
    directory = _directory()
    for typed in Destination.objects.filter(type=Destination.Type.EMAIL, team=None, person=None).only("name"):
        if off := [person for person in _listed([typed], directory) if not person.is_active]:
            yield typed, f"It never mails {_who_is(off)} switched off. Take them off it."


def _directory() -> Directory:
    return read_directory([], Destination.objects.filter(type=Destination.Type.EMAIL))


def _listed(destinations: Iterable[Destination], directory: Directory) -> list[Person]:
    """The people who have these destinations' addresses."""
    listings = [directory.destinations[each.pk] for each in destinations if each.pk in directory.destinations]
    addresses = {address.lower() for listing in listings for address in directory.addresses_of(listing.target)}
    return sorted((person for person in directory.people if person.email in addresses), key=lambda each: each.email)


def _unheard(destinations: Iterable[Destination], team_id: int | None, directory: Directory) -> Iterator[str]:
    """Names the people whom these destinations list, and who aren't mailed what this team owns."""
    named = frozenset(each.pk for each in destinations)
    audience = Audience(destination_ids=named, team_ids=frozenset([team_id] if team_id else []))
    mailed = {address.lower() for addresses in recipients(audience, directory).values() for address in addresses}
    unheard = [each for each in _listed(destinations, directory) if each.is_active and each.email not in mailed]
    if outsiders := [person.email for person in unheard if person.team_ids]:
        advice = "Add them to its team" if team_id else "Give it their team"
        yield f"{OWN_ONLY} {', '.join(outsiders)}. {advice}."
    yield from _in_no_team(unheard)


def _in_no_team(people: Iterable[Person]) -> Iterator[str]:
    if alone := [person for person in people if person.is_active and not (person.team_ids or person.is_administrator)]:
        yield f"{OWN_ONLY} {_who_is(alone)} in no team. Add them to the owning team, or take them off the destination."


def _who_is(people: list[Person]) -> str:
    return f"{', '.join(person.email for person in people)}, who {'is' if len(people) == 1 else 'are'}"
