from typing import Literal

from pydantic import Field

from feedback.gaps.models import Rule
from kebivo.core.models import Destination, Project, Team
from kebivo.lib.validation import Several, Spec
from kebivo.site.setup_file.changes import Changes, Name, Tags, linked, named, refuse_repeats
from knowledge.models import KnowledgeBase, ProjectLink

OFF_AFTER_UPGRADE = {name: [False] for name in ("find_gaps", "route_by_note", "ask_after_edits", "spot_checks")}
"""An older project has these off though nobody edited it, so a file may turn them on without --force."""


class RuleSpec(Spec):
    name: Name
    tags: Tags = []
    match: Literal["any", "all"] = "any"
    event_types: Several[Literal["knowledge_gap", "knowledge_correction"]] = []
    team: Name | None = None
    to: Several[Name] = []
    notify: Literal["new_groups", "every_report", "weekly_digest"] = "new_groups"
    continues: bool = Field(False, alias="continue")
    by_note: bool = False

    def apply(self, changes: Changes, project: Project, position: int) -> Rule:
        values = named(self, "tags", "match", "event_types", "notify", "continues", "by_note")
        values |= linked(self, team=Team, to=Destination) | {"position": position}
        return changes.sync(Rule.objects.all(), {"project": project, "name": self.name}, values)


class FallbackSpec(Spec):
    team: Name | None = None
    to: Several[Name] = []


class ProjectSpec(Spec):
    name: Name
    default_tags: Tags = []
    accept_corrections: bool = False
    find_gaps: bool = True
    route_by_note: bool = True
    ask_after_edits: bool = True
    spot_checks: bool = True
    grouping: Literal["similar", "exact"] = "similar"
    knowledge_base: Name | None = None
    rules: Several[RuleSpec] = []
    fallback: FallbackSpec | None = None

    def apply(self, changes: Changes) -> None:
        values = named(self, "default_tags", "accept_corrections", "find_gaps", "route_by_note", "grouping")
        values |= named(self, "ask_after_edits", "spot_checks")
        if self.fallback:
            values |= {f"fallback_{key}": v for key, v in linked(self.fallback, team=Team, to=Destination).items()}
        project = changes.sync(Project.objects.all(), {"name": self.name}, values, defaults=OFF_AFTER_UPGRADE)
        if link := linked(self, knowledge_base=KnowledgeBase):
            changes.sync(ProjectLink.objects.all(), {"project": project}, link)
        if "rules" in self.model_fields_set:
            refuse_repeats("rules", (rule.name for rule in self.rules))
            # In tens, which leaves room between them for rules made in the console.
            rules = [rule.apply(changes, project, 10 * place) for place, rule in enumerate(self.rules, 1)]
            changes.drop_others(project.rules.all(), keep=rules)
