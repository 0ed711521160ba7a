from hypothesis import given
from hypothesis import strategies as st

from kebivo.lib.csv_files import as_text_cell, from_text_cell


@given(st.text("'=+-@ \ta"))
def test_guarding_a_cell_can_be_undone(text):
    assert not as_text_cell(text).strip().startswith(tuple("=+-@"))
    assert from_text_cell(as_text_cell(text)) == text
