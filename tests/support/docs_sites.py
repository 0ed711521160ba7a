"""Each case is a small site. Its page lists links, and each line ends in how that link must be judged."""

from knowledge.index import Index
from knowledge.models import KnowledgeBase

PAGE = "---\ntitle: A page\n---\n"


def index_of(top, files, folder="", **settings):
    for name, text in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return Index(KnowledgeBase(name="site", path=str(top / folder), **settings), will_save=False)


def check(top, files, page, links, *, folder="", start="", **settings):
    lines = [line.strip() for line in links.strip().split("\n")]
    index = index_of(top, {**files, page: start + "\n\n".join(lines)}, folder, **settings)
    followed = index.links[page.removeprefix(f"{folder}/")]
    text = (top / page).read_text().split("\n")

    assert [text[link.line - 1] for link in followed.broken] == [line for line in lines if line.endswith("broken")]
    doubtful = [line for line in lines if line.endswith("unchecked")]
    assert len(followed.unchecked) == len(doubtful), followed.unchecked
    assert all(any(target in line for line in doubtful) for target, _ in followed.unchecked)
    assert followed.count == sum(line.endswith(("works", "broken", "unchecked")) for line in lines)
