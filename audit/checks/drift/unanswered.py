"""Which project gets the questions in an agent's transcripts, and their counting and filing."""

from collections import defaultdict

from audit.context import Audit
from audit.conversations.unanswered.filing import file_misses
from audit.conversations.unanswered.misses import Miss
from audit.models import Run
from audit.quality.counting import count_tally
from audit.quality.reader import Reader
from audit.quality.tally import Tally
from audit.results import Result
from kebivo.core.models import Project


class Projects:
    def __init__(self, audit: Audit) -> None:
        bases = [audit.knowledge_base, *audit.siblings] if audit.knowledge_base.pk else []
        self.agents = audit.agents
        self.users = list(Project.objects.filter(knowledge__knowledge_base__in=bases)) if bases else []

    def of(self, agent: str) -> Project | None:
        if agent in self.agents and self.agents[agent].project:
            return self.agents[agent].project
        return self.users[0] if len(self.users) == 1 else None

    def is_unclear(self, agent: str) -> bool:
        """A project wants its misses, and Kebivo can't tell which."""
        return self.of(agent) is None and any(project.find_gaps for project in self.users)


def count(audit: Audit, tally: Tally) -> None:
    projects = Projects(audit)
    reader = Reader(
        knowledge_base=audit.knowledge_base,
        project_of=projects.of,
        knowledge_base_ids={each.pk for each in (audit.knowledge_base, *audit.siblings)},
        project_ids={each.pk for each in projects.users},
    )
    count_tally(reader, tally, now=audit.now)


def store(audit: Audit, run: Run, result: Result) -> None:
    """What was pushed has given its gaps already."""
    projects, by_project = Projects(audit), defaultdict[Project, list[Miss]](list)
    for miss in result.misses:
        if not miss.is_posted and (project := projects.of(miss.agent)):
            by_project[project].append(miss)
    for project, misses in by_project.items():
        file_misses(project, misses)
