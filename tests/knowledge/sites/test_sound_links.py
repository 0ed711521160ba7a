"""The quick way for links that simply work gives just what the full way does."""

import random

import pytest

from knowledge.index import Index
from knowledge.links.following import _Follower, follow_links
from knowledge.models import KnowledgeBase

FILES = ["a.md", "A.md", "b.md", "é.md", "C# tips.md", "x/a.md", "x/index.md", "x/y/c d.md", "x/logo.png", "x/page.txt"]
NAMES = [*FILES, "", "a", "B", "gone.md", "x/", "c%20d.md", "C", "other", "b.md?raw", ".hidden/a.md", "logo.png"]
STARTS = ["", "", "", "./", "../", "/", "/docs/", "x/", "y/"]
FRAGMENTS = ["", "", "", "#", "#pay", "#Pay", "#p%61y", "#gone", "#top", "#^block", "#__tab", "# tips", "#one#two"]
FORMS = ["[a](<{}>)", "[a](<{}>)", "[[{}]]", "[[{}|a]]", '<a href="{}">a</a>', "[[{0}]]\n\n[{0}]: b.md"]
HEADS = ["", "# Pay", "# Pay\n\nText ^block", "---\naliases: [other]\n---\n# One\n## Two", "# Pay {{ x }}", "\0"]


def write_notes(folder, chance):
    for name in chance.sample([*FILES, ".hidden/a.md"], 8):
        targets = ["".join(map(chance.choice, (STARTS, NAMES, FRAGMENTS))) for _ in range(40)]
        (file := folder / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text("\n\n".join([chance.choice(HEADS), *(chance.choice(FORMS).format(each) for each in targets)]))


@pytest.mark.parametrize("seed", range(20))
def test_the_quick_way_changes_nothing(seed, tmp_path, monkeypatch):
    if seed % 2:  # the notes are one folder of a repository
        (tmp_path / ".git").mkdir()
    write_notes(tmp_path / "docs", random.Random(seed))
    base = KnowledgeBase(name="docs", path=str(tmp_path / "docs"), formats=["md", "txt"])
    quick = follow_links(Index(base, will_save=False).sites)

    monkeypatch.setattr(_Follower, "_without_sound_links", lambda self, site, path, links, followed: links)
    full = follow_links(Index(base, will_save=False).sites)

    assert quick == full
    assert [list(each.leads) for each in quick.values()] == [list(each.leads) for each in full.values()]
    assert any(each.leads for each in full.values())
