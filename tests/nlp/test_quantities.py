import pytest

from kebivo.nlp.quantities import quantities_in


@pytest.mark.parametrize(
    ("one", "other"),
    [("$5k", "5,000 dollars"), ("48 hours", "two days"), ("5pm", "17:00"), ("€1.200,50", "1200.5 eur")],
)
def test_units_convert(one, other):
    assert quantities_in(one)[0][:3] == quantities_in(other)[0][:3]
