from functools import cached_property

from kebivo.core.models import Team
from knowledge.models import KnowledgeBase
from knowledge.paths import keys_over, path_key, without_notion_ids


class Owners:
    """Which team owns a note: the one that its `owner` field names, else its folder's, else the knowledge base's."""

    def __init__(self, knowledge_base: KnowledgeBase, *, holds_pages: bool = False) -> None:
        self.holds_pages = holds_pages
        teams = list(Team.objects.prefetch_related("members").order_by("-name")) if knowledge_base.pk else []
        self.default = knowledge_base.team_id
        self.by_name = {
            name.casefold(): team.pk
            for team in teams
            for user in team.members.all()
            for name in (user.email, user.name)
        } | {team.name.casefold(): team.pk for team in teams}
        self.by_name.pop("", None)
        live = [pair for pair in knowledge_base.owners.items() if pair[1] in {team.pk for team in teams}]
        self.folders: list[tuple[str, int]] = sorted(live, key=lambda pair: _narrowness(pair[0]), reverse=True)

    def team_id(self, path: str, owner: str = "") -> int | None:
        if named := self.by_name.get(owner.casefold()):
            return named
        if not self.folders:
            return self.default
        places = [self._places[key] for key in keys_over(path, holds_pages=self.holds_pages) if key in self._places]
        return self.folders[min(places)][1] if places else self.default

    @cached_property
    def _places(self) -> dict[str, int]:
        """By its key, where a folder first comes in `folders`."""
        places: dict[str, int] = {}
        for place, (folder, _) in enumerate(self.folders):
            places.setdefault(path_key(without_notion_ids(folder) if self.holds_pages else folder), place)
        return places


def _narrowness(folder: str) -> tuple[int, int]:
    """By its depth first, since `./a/` is the longer text and `a/b` the closer folder."""
    key = path_key(folder)
    return key.count("/"), len(key)
