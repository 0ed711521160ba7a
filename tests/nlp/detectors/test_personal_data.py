import pytest

from kebivo.nlp.detectors.personal_data import find_personal_data, masked


@pytest.mark.parametrize(
    ("value", "what"),
    [
        *((gap.join(["+44", "7700", "900123"]), "phone number") for gap in "\u2011\u2013\u202f\u2009"),
        *((gap.join(["4111", "1111", "1111", "1111"]), "card number") for gap in "\u2011\u2013\u202f"),
        ("536\u201122\u20118745", "national id"),
        ("＋４４ ７７００ ９００１２３", "phone number"),
        ("3056 930902 5904", "card number"),
        ("3056 9309 0259 04", "card number"),
        ("6205 5000 0000 0000 004", "card number"),
        ("nora_vance@example.com", "email address"),
        ("gb82 west 1234 5698 7654 32", "IBAN"),
        ("be68 5390 0754 7034", "IBAN"),
    ],
)
@pytest.mark.parametrize("mark", ["", "_", "__", "**", "\x1b[0m"])
def test_personal_data_is_found_and_masked_however_it_is_set(value, what, mark):
    text = f"Nora gave {mark}{value}{mark} last week."

    assert [(text[start:end], kind) for start, end, kind in find_personal_data(text)] == [(value, what)]
    assert value[1:-2] not in masked(text)


@pytest.mark.parametrize(
    "text",
    [
        "The run is 40001111-2222-4337-babc-0123456789ab.",
        "Run ssh deploy@build.example.com",
        "Run `ssh -p 2222 -A deploy@build.example.com`",
        "Run scp a.txt deploy@build.example.com:releases",
        "Use postgres://deploy@db.example.com/main",
        "Restart getty@tty1.service.",
        "Use logo@2x.webp or icon@3x.JPEG.",
        "It grew over 2019–2024.",
    ],
)
def test_what_only_looks_personal_is_not_flagged(text):
    assert find_personal_data(text) == []


def test_an_address_near_the_word_ssh_is_still_flagged():
    assert find_personal_data("For ssh access, ask nora@example.com")
