"""Finds the note that is closest to a gap, the team that owns it, and the words for the gap's history.

`search_notes` uses the sentence model, so it runs outside any transaction. `NoteOwners` reads who owns what it found,
under the project's lock, so a team that was deleted in between is never chosen.
"""

import logging
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlencode

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.urls import reverse

from feedback.gaps.models import GapGroup, GroupChange
from feedback.gaps.routing import Route, Router
from kebivo.core.links import console_path
from kebivo.core.models import Destination, Project, Team, User
from kebivo.core.notifications.outbox import mailbox_of
from knowledge.models import KnowledgeBase, Note, knowledge_base_for
from knowledge.removed_notes import RemovedNotes, former_owners
from knowledge.search.readiness import finish_reading

if TYPE_CHECKING:
    from kebivo.nlp.embeddings import Model, Vectors

AGAIN = "It will be routed by its closest note then, unless someone has worked on it."
NOT_READ = f"No rule matched, and the notes can't be searched until they have been read. {AGAIN}"
NO_MODEL = f"No rule matched, and no note shares enough of its words. The sentence model isn't loaded yet. {AGAIN}"
BY_WORDS = "Only words were compared, without the sentence model."
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Search:
    knowledge_base: KnowledgeBase
    paths: Mapping[Any, str] = field(default_factory=dict)
    """For each subject that was searched for, its closest note. It is empty where none is close enough."""
    has_model: bool = False


class Decision(NamedTuple):
    why: str
    route: Route | None = None
    """With none, the gap is the fallback's."""
    team_name: str = ""
    note_path: str = ""
    is_put_off: bool = False
    needs_model: bool = False

    def line_for(self, group: GapGroup) -> GroupChange:
        what = f"Routed to {self.team_name}" if self.route else "Left to the fallback"
        kind = GroupChange.Kind.ROUTED
        return GroupChange(group=group, kind=kind, what=what, text=self.why, note_path=self.note_path)


def notes_to_route_by(project: Project) -> KnowledgeBase | None:
    return knowledge_base_for(project.pk) if project.route_by_note else None


def subject_of_report(question: str, correction: str) -> str:
    """A correction often names its subject where the question doesn't: "Is that still right?"."""
    return f"{question}\n{correction}" if correction else question


def search_notes(
    knowledge_base: KnowledgeBase,
    subjects: Mapping[Any, str],
    model: "Model | None",
    embedded: "Mapping[str, Vectors] | None" = None,
) -> Search:
    """Changes no gap. `embedded` has the vectors of texts that the model has seen already."""
    try:
        if subjects and finish_reading(knowledge_base, model):
            paths = _closest_paths(knowledge_base, list(subjects.values()), model, embedded or {})
            return Search(knowledge_base, dict(zip(subjects, paths, strict=True)), has_model=model is not None)
    except (OperationalError, InterfaceError):
        raise
    except Exception as error:  # the reports must still reach someone
        logger.error("Searching the notes of %s failed with %s.", knowledge_base, type(error).__name__)
    return Search(knowledge_base)


def _closest_paths(
    knowledge_base: KnowledgeBase, texts: list[str], model: "Model | None", embedded: "Mapping[str, Vectors]"
) -> list[str]:
    from knowledge.search.retrieval import Question, search

    vectors: dict[str, Vectors] = {}
    if model:
        readable = [text for text in texts if model.can_read(text)]
        new = [text for text in readable if text not in embedded]
        vectors = {text: embedded[text] for text in readable if text in embedded}
        vectors.update(zip(new, model.embed(new), strict=True))
    questions = [Question(text, vectors.get(text)) for text in texts]
    found = search(knowledge_base, questions, model=model.name if model else "", most=1)
    removed = RemovedNotes(knowledge_base, model) if model else None
    paths = []
    for question, matches in zip(questions, found, strict=True):
        live = matches[0] if matches and matches[0].is_close else None
        gone = removed.closer_than(live, question.vector) if removed and question.vector is not None else ""
        paths.append(gone or (live.note.path if live else ""))
    return paths


class NoteOwners:
    """Today's owners of the notes that a search found. Only a team's first notice ever takes queries of its own."""

    def __init__(self, router: Router, search: Search | None) -> None:
        self.router, self.search = router, search
        self.teams: dict[str, tuple[int | None, str]] = {}
        self.removed: dict[str, int | None] = {}
        if search and (paths := set(search.paths.values()) - {""}):
            rows = search.knowledge_base.notes.filter(path__in=paths).values_list("path", "team", "team__name")
            self.teams = {path: (team_id, name) for path, team_id, name in rows}
            if gone := paths - self.teams.keys():
                self.removed = former_owners(search.knowledge_base, gone)
                names = dict(Team.objects.values_list("pk", "name"))
                self.teams |= {path: (pk, names[pk] if pk else "") for path, pk in self.removed.items()}
        self._mailboxes: dict[int, int] | None = None

    def decide(self, key: Hashable) -> Decision:
        assert self.search is not None
        path, by_words = self.search.paths.get(key), "" if self.search.has_model else f" {BY_WORDS}"
        if path is None or (path and path not in self.teams):
            return Decision(NOT_READ, is_put_off=True)
        if not path and settings.EMBEDDING_MODEL and not self.search.has_model:
            return Decision(NO_MODEL, is_put_off=True, needs_model=True)
        if not path:
            return Decision(f"No rule matched, and no note is close to it.{by_words}")
        team_id, name = self.teams[path]
        if team_id is None:
            return Decision(f"No rule matched, and no team owns the closest note.{by_words}", note_path=path)
        why = f"No rule matched, and {name} owns the closest note.{by_words}"
        if path in self.removed:
            why = f"No rule matched, and {name} owned the closest note, which has been deleted."
        return Decision(why, self.route_to([team_id]), team_name=name, note_path=path)

    def route_to(self, team_ids: Iterable[int]) -> Route:
        """Nobody asked for a team's mail, so without a mail server it isn't queued only to fail."""
        team_ids = set(team_ids)
        if not settings.EMAIL_HOST:
            return self.router.by_note(team_ids, {})
        if self._mailboxes is None:
            self._mailboxes = dict(Destination.objects.exclude(team=None).values_list("team", "pk"))
        for team_id in team_ids - self._mailboxes.keys():
            self._mailboxes[team_id] = mailbox_of(Team(pk=team_id)).pk
        return self.router.by_note(team_ids, self._mailboxes)


def name_notes(lines: list[GroupChange], group: GapGroup, user: User) -> list[GroupChange]:
    """For showing, not for saving: a line of routing gains its note's path, if this person may see that note today.

    It also gains `links`: to the note, and for an administrator to where a note that has no owner gets one.
    """
    if paths := {line.note_path for line in lines} - {""}:
        notes = Note.objects.filter(knowledge_base__project_links__project=group.project_id, path__in=paths)
        visible = {note.path: note for note in notes.visible_to(user).only("path", "team", "knowledge_base")}
        named = visible.keys() | _once_theirs(paths - visible.keys(), group, user)
        for line in lines:
            if line.note_path and (user.is_superuser or line.note_path in named):
                line.text = f"{line.text}\nThe note: {line.note_path}"
            if note := visible.get(line.note_path):
                vars(line)["links"] = _links_to(note)
    return lines


def _once_theirs(paths: set[str], group: GapGroup, user: User) -> set[str]:
    if not paths or user.is_superuser or not (knowledge_base := knowledge_base_for(group.project_id)):
        return set()
    team_ids = user.team_ids()
    return {path for path, team_id in former_owners(knowledge_base, paths).items() if team_id in team_ids}


def _links_to(note: Note) -> list[tuple[str, str]]:
    """Only administrators see a note of no team."""
    links = [("Open the note", console_path(note))]
    if note.team_id is None:
        owners = reverse("admin:knowledge_knowledgebase_owners", args=[note.knowledge_base_id])
        links.append(("Choose its owner", f"{owners}?{urlencode({'q': note.path})}"))
    return links
