import numpy as np
import pytest

from feedback.topics.linkage import FOR_QUESTION_MODELS, gather
from feedback.topics.phrases import phrases_of, plain_subject


def around(*directions, seed=0):
    """For each number a vector near that axis, and all lean towards axis 0 as a project's questions do."""
    vectors = np.random.default_rng(seed).normal(0, 0.05, (len(directions), 256))
    vectors[np.arange(len(directions)), directions] += 0.8
    vectors[:, 0] += 0.4
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def sets(vectors, *, kept=()):
    count = len(vectors)
    flags = [*kept, *[False] * (count - len(kept))]
    return sorted(
        map(sorted, gather(vectors, [1] * count, flags, new=count - len(kept), looseness=FOR_QUESTION_MODELS))
    )


def test_related_gaps_gather_and_each_is_in_one_set():
    assert sets(around(1, 2, 1, 3, 2, 1)) == [[0, 2, 5], [1, 4], [3]]
    assert sets(around(1)) == [[0]]


def test_two_kept_topics_never_join_even_through_a_third():
    assert sets(around(1, 1, 1), kept=[True, False]) == [[0, 1, 2]]
    assert not any({0, 1} <= set(each) for each in sets(around(1, 1, 1, 1), kept=[True, True]))


def test_what_a_whole_project_has_in_common_makes_no_topic():
    vectors = around(*[1, 2, 3] * 20)
    vectors[:, 0] += 0.6
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)

    assert sets(vectors) == [list(range(start, 60, 3)) for start in range(3)]


def test_the_rest_do_not_gather_because_one_subject_fills_the_project():
    assert [each for each in sets(around(2, 3, 4, *[1] * 100)) if each[0] < 3] == [[0], [1], [2]]


def test_a_name_holds_no_personal_data():
    question = "Can jane.doe@acme.co.uk or +44 7911 123456 claim sick pay for NI number JG103759A?"

    assert not any(part in each.text for each in phrases_of(question) for part in ("jane", "acme", "7911", "JG1"))
    assert "jane.doe" not in plain_subject("jane.doe@acme.co.uk?")


@pytest.mark.parametrize("question", ["?", "How do I?", "x" * 10_000, "有給休暇は何日ありますか" * 20, "ß" * 24, "<b>"])
def test_any_question_has_a_short_subject(question):
    assert 0 < len(plain_subject(question)) <= 80
