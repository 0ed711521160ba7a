from hypothesis import given
from hypothesis import strategies as st

from kebivo.nlp.detectors.figures import find_figures


@given(st.integers(1_000, 999_999_999), st.integers(0, 99))
def test_an_amount_is_the_same_in_either_spelling(whole, cents):
    english = f"{whole:,}.{cents:02}"
    [a], [b] = find_figures(f"${english}"), find_figures(f"{english.translate(str.maketrans(',.', '.,'))} $")

    assert (a.value, a.unit) == (b.value, b.unit) == (float(f"{whole}.{cents:02}"), "USD")


def test_a_figure_is_quoted_with_its_scale():
    text = "We took £1.2 million, then **$3** billion and €4m in 25 days."

    assert [text[each.start : each.end] for each in find_figures(text)] == ["£1.2 million", "$3** billion", "€4m", "25"]
