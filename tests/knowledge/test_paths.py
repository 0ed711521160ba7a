import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge.owners import Owners
from knowledge.paths import belongs_to, keys_over, path_key


@pytest.mark.parametrize(
    ("path", "folder", "among_files", "among_pages"),
    [
        ("Benefits/Leave.md", "benefits/", True, True),
        ("Benefits.md", "Benefits", False, True),
        ("Benefits/Leave.md", f"Benefits {'0f' * 16}", False, True),
        ("Benefits 2026.md", "Benefits", False, False),
    ],
)
def test_a_page_owns_the_folder_of_its_name(path, folder, among_files, among_pages):
    assert belongs_to(path, folder, holds_pages=False) == among_files
    assert belongs_to(path, folder, holds_pages=True) == among_pages


def test_the_closest_folder_owns_a_note_however_it_is_spelt(handbook, hr, it):
    owners = Owners(handbook.set(owners={"./a/": hr.pk, "a/b": it.pk}).row)
    assert (owners.team_id("a/b/c.md"), owners.team_id("a/c.md")) == (it.pk, hr.pk)


paths = st.lists(st.sampled_from(["a", "A", "ß", "v1", "v1.2", "a.md", ".", ""]), max_size=3).map("/".join)


@given(path=paths, folder=paths, holds_pages=st.booleans())
def test_a_paths_keys_are_those_of_the_folders_that_it_belongs_to(path, folder, holds_pages):
    is_among = path_key(folder) in keys_over(path, holds_pages=holds_pages)

    assert is_among == belongs_to(path, folder, holds_pages=holds_pages)
