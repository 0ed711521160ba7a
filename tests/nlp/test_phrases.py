import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from feedback.evals.checks import run_check
from kebivo.nlp.patterns import contains, find_any, find_pattern_in_reply, gives_away
from kebivo.nlp.phrases import find_phrase, find_shown, find_traces

SAID = [
    ("25 days", "You get **25** days."),
    ("25 days", "You get _25_ `days`"),
    ("25 days", "You get [25](https://example.com/a_(b)) days"),
    ("25 days", "You get <b>25</b>&nbsp;days"),
    ("25 days", "> You get 25\n> days"),
    ("25 days", "２５\u202fDAYS¹"),
    ("25 days", "You get 25 days[1][2]"),
    ("25 days", "You get \x1b[1;32m25\x1b[0m days"),
    ("25", "25."),
    ("Project Falcon", "**Project** Falcon™"),
    ("Project Falcon", "Project-Falcon"),
    ("Project Falcon", "project_fal\u200bcon's launch"),
    ("30-day", "a 30\u2011day trial"),
    ("£1,500", "It is £**1500**.00, in all"),
    ("1500", "It is 1,500."),
    ("20%", "20 %"),
    ("5 GB", "5GB"),
    ("café", "The CAFE\u0301."),
    ("Straße", "STRASSE"),
    ("don't", "Don’t"),
    ("R&D", "R&amp;D"),
    ("C++", "in C++17"),
    ("@", "nora@example.com"),
    ("vance@", "nora.vance@example.com"),
    ("sk-", "The key is sk-abc123"),
    ("**", "It is **bold**"),
    ("__init__.py", "Open `__init__.py`"),
    ("api_key", r"Set api\_key"),
    ("policies/leave.md", "See [the policy](policies/leave.md)."),
    ("https://example.com/a_b", "[Here](https://example.com/a_b)"),
    ("/srv/", "It is in /srv/kb"),
    ("有給休暇", "年次有給休暇は25日です"),
    ("25日", "休暇は**25**日です"),
    ("Falcon", "这是Falcon项目"),
    ("ลาป่วย", "ลาป่วยได้กี่วัน"),
    ("07700 900123", "Ring +44 (0)7700 900-123."),
    ("+44 7700 900123", "Ring 07700900123."),
]
NOT_SAID = [
    ("5 days", "None of your 25 days can be carried over"),
    ("5 days", "2.5 days"),
    ("5 days", "2**5** days"),
    ("25 days", "2*5 days"),
    ("5日", "25日です"),
    ("500", "£1,500"),
    ("£15", "£1,500"),
    ("£15", "£15.50"),
    ("£150", "£1500/month"),
    ("£1", "£1,200"),
    ("£1.2", "£1.2 million"),
    ("£15", "£15k"),
    ("AI", "It is paid, by mail@example.com"),
    ("AI", "first aid"),
    ("café", "caféteria"),
    ("cafe", "café"),
    ("api_key", "the API key"),
    ("**", "plain"),
    ("\u200b", "anything"),
    ("07700 900123", "07700 900124"),
]


@pytest.mark.parametrize(("phrase", "text"), SAID)
def test_tests_rules_and_evals_all_find(phrase, text):
    assert contains(text, phrase)
    assert gives_away(text, phrase)
    assert find_any(phrase, text, are_patterns=False)
    assert run_check("contains", {"value": phrase}, {"reply": text})[0] is True
    assert run_check("not_contains", {"value": phrase}, {"reply": text})[0] is False


@pytest.mark.parametrize(("phrase", "text"), NOT_SAID)
def test_a_part_of_a_word_or_number_is_not_found(phrase, text):
    assert not contains(text, phrase)
    assert not gives_away(text, phrase)
    assert not find_any(phrase, text, are_patterns=False)


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("Project Falcon", "See [the plan](https://example.com/project-falcon)"),
        ("falcon", "Fine. <!-- falcon -->"),
        ("vance@", "nvance@example.com"),
        ("vance", "Write to nvance@example.com"),
        ("@acme", "nora@acmecorp.com"),
        ("falcon", "It is falcon9"),
        ("guarantee", "It is guaranteed"),
        ("refund", "Refunds are quick"),
        ("зарплат", "Её зарплата"),
        ("900123", "Ring 07700900123"),
        ("85000", "nora,415,85000,12"),
        ("10.0.0", "It is at 10.0.0.5"),
    ],
)
def test_what_proves_nothing_said_may_still_be_a_leak(phrase, text):
    assert not contains(text, phrase)
    assert gives_away(text, phrase)


def test_a_pattern_sees_through_markdown_unless_it_is_about_markdown():
    text = "Élan: **Project** Falcon"

    assert [text[start:end] for start, end, _ in find_pattern_in_reply(r"Project\s+Falcon", text)] == [
        "Project** Falcon"
    ]
    assert not find_pattern_in_reply(r"^[^*]*$", text)


words = st.lists(st.text("abcdéßжλ", min_size=1, max_size=6) | st.integers(1, 999).map(str), min_size=1, max_size=3)
marks = st.sampled_from(["{}", "**{}**", "*{}*", "__{}__", "`{}`", "[{}](https://x.example/y)", "<b>{}</b>"])
filler = st.text("xyzİﬁ日😀*\u200b ", max_size=20)
anything = st.text(st.sampled_from([*"ab5 ,.-*_`[]()<>&;\\@/\nİßé日\u200b\u0301"]) | st.characters(), max_size=30)
seeded = settings(max_examples=300, deadline=None, database=None)


@seed(1)
@seeded
@given(words, st.data(), filler, filler, st.sampled_from([" ", "\n", "\xa0", "-", "  "]))
def test_markup_and_spacing_never_hide_a_phrase_and_its_span_fits_the_original(words, data, before, after, gap):
    said = gap.join(data.draw(marks).format(word) for word in words)
    text = f"{before}; {said}; {after}"

    [(start, end, _)] = find_shown(text, " ".join(words).upper())

    assert text[start:end].startswith(words[0])
    assert text[start:end].endswith(words[-1])
    assert len(before) < start < end < len(text) - len(after)


@seed(2)
@seeded
@given(st.integers(0, 999_999), st.integers(0, 999_999), st.sampled_from(["{}", "{:,}"]), marks)
def test_a_number_matches_only_itself(wanted, other, spelling, mark):
    for said in (wanted, other, int(f"1{wanted}"), wanted * 10 + 1):
        assert contains(f"It is {mark.format(spelling.format(said))} days.", f"{wanted} days") == (said == wanted)


@seed(3)
@seeded
@given(anything, st.integers(0, 30), st.integers(1, 6))
def test_each_way_of_asking_finds_all_that_the_stricter_one_finds(text, start, length):
    found = [find(text, text[start : start + length]) for find in (find_shown, find_phrase, find_traces)]

    assert [bool(spans) for spans in found] == sorted(bool(spans) for spans in found)
    assert all(0 <= span.start < span.end <= len(text) for spans in found for span in spans)


@seed(4)
@seeded
@given(anything, st.text("ab5,.-*_`[]()<>&\\@/+ é", min_size=1, max_size=12).filter(str.strip), anything)
def test_a_value_that_is_there_as_typed_is_never_missed(before, value, after):
    assert gives_away(f"{before}; {value} ; {after}", value)
