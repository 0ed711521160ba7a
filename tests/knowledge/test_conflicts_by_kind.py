"""What looks like a conflict on real handbooks and docs sites, each beside a like pair that is one."""

import pytest

from knowledge.conflicts.pairs import Claim, find_conflicts
from knowledge.conflicts.sentences import sentences_of
from knowledge.conflicts.statements import statements_of


def conflicts(notes):
    claims = [
        Claim(path, text[2:].partition("\n")[0] if text.startswith("# ") else "", statement)
        for path, text in notes.items()
        for statement in statements_of(text)
    ]
    return find_conflicts(claims, lambda pairs: [0] * len(pairs))


def between(one, other):
    return conflicts({"a/policy.md": one, "b/faq.md": other})


def filled_in(text):
    """The text with 4 for each <N>, against the same with 7."""
    return between(text.replace("<N>", "4"), text.replace("<N>", "7"))


@pytest.mark.parametrize(
    "text",
    [
        "Step <N>: The buyer signs the order form.",
        "Step <N>\n: Hand the keys to the porter.",
        "Repeat step <N> unless the lamp is green.",
        "- 2.<N> Known limits\n- 3.<N> setHomeAddress",
        "- <N>:15 - Closing words",
        "<N> days: meet the payroll team.",
        "The scanner app runs on Android <N> tablets.",
        "The scanner app needs Ruby 3.<N> or later.",
        "The current handbook version is <N>.",
        "Pick from shelf ‘<N>’.",
        "The <N>th interview is with the founder.",
        "This page was signed off on <N>th March.",
        "| Version | Author | Comment |\n|---|---|---|\n| 1.<N> | Ana Reyes | Wording |",
        "| Date | Change |\n|---|---|\n| Spring | Notice raised to <N> weeks |",
        "The office is closed on 2<N> December.",
        "The audit ended on <N> June.",
        "<N> Known limits",
        "| Years served | Gift |\n|---|---|\n| <N> years | A watch |",
    ],
)
def test_a_number_that_names_something_is_no_value(text):
    assert filled_in(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "Step 2: Send the receipt within <N> days.",
        "A release needs <N> approving reviews.",
        "Type the <N>-digit door code.",
        "The guest limit is <N>.",
        "Guests per booking: <N>",
        "Wages are paid on the <N>th of each month.",
        "The group size is <N> for tours.",
        "2<N> Days of holiday are given each year.",
        "The badge printer listens on port 900<N>.",
        "The season ends on March 2<N>.",
        "Mileage claims are due by the <N>th of April.",
        "Enrolment deadline: <N> Nov",
        "The learning budget can be used to buy books up to $<N>0.",
        "Sign in at https://example.com/?team=a within <N> days of joining.",
        "File claims in My Portal within <N> days.",
        "| Version | Support period | Description |\n|-|-|-|\n| Stable | <N> months | Fixes only |",
        "The upload timeout is <N>0s.",
        "| Years served | Extra leave |\n|---|---|\n| 10 years | <N> days |",
        "Keep these in mind when you travel for work:\n\n- Taxi fares are refunded up to $<N>0.",
        "{{% note %}}\nTaxi fares are refunded up to $<N>0.\n{{% /note %}}",
        "<Callout>\n\nTaxi fares are refunded up to $<N>0.\n\n</Callout>",
        "<CodeBlock>\n\nTaxi fares are refunded up to $<N>0.",
    ],
)
def test_a_number_that_measures_or_counts_is_a_value(text):
    assert len(filled_in(text)) == 1


def test_a_deadline_is_one_value_however_it_is_written():
    assert between("Mileage claims are due by 5 April.", "Mileage claims are due by 5 June.")
    assert not between("Mileage claims are due by 5 April.", "Mileage claims are due by April 5th.")
    assert not between("Mileage claims are due by 5 April 2025.", "Mileage claims are due by 9 April 2026.")
    assert not between("Claims for March are due by 5 April.", "Claims for June are due by 5 July.")


@pytest.mark.parametrize("text", ["Dogs allowed at desks: {}", "| Room | Step-free access |\n|-|-|\n| Attic | {} |"])
def test_yes_and_no_conflict_only_about_one_thing(text):
    yes, no = text.format("Yes"), text.format("No")

    assert len(between(yes, no)) == 1
    assert between(yes, yes) == []
    assert between(f"# Mill Lane\n\n{yes}", f"# Harbour House\n\n{no}") == []


def test_a_list_of_rules_is_not_one_of_symptoms():
    assert between("Gift cards are refundable.", "Our rules are short and simple:\n\n- Gift cards are not refundable.")


def test_a_step_keeps_its_value_whatever_its_number():
    assert between("Step 2: Send the receipt within 5 days.", "Step 6: Send the receipt within 9 days.")


@pytest.mark.parametrize(
    "text",
    [
        "{{< code-toggle >}}\n[cache]\nstale_after = '<N> hours'\n{{< /code-toggle >}}",
        '<CodeBlock language="yaml">\n\ncache lifetime: <N> hours\n\n</CodeBlock>',
        "export const trial = { lasts: '<N> days' }",
        "Stock is reserved, e.g. <N> boxes.",
        "Some examples:\n\n- Parcels arrive within <N> days.",
        "Call the carrier if:\n\n- The parcel is <N> days late.",
        "“Parcels arrive within <N> days.”",
        "I walk the dog for <N>0 minutes at noon.",
        "Parcels used to arrive within <N> days.",
        "<N> suppliers joined the scheme last year.",
    ],
)
def test_samples_conditions_and_reports_claim_nothing(text):
    assert filled_in(text) == []


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("# Screening call\n\nDuration: 20 minutes.", "# Guide\n\nDuration: 50 minutes."),
        ("# Fire drill\n\nTime needed: 1 hour\nHost: Ana", "# Guide\n\nTime needed: 2 hours\nHost: Ana"),
        ("# Mentoring\n\nWeekly effort expected: 1 hour", "# Rota\n\nWeekly effort expected: 6 hours"),
        ("# Surveys\n\n## Cadence\n\nEvery 3 months.", "# Drills\n\nCadence: every 2 years"),
        ("# Roadmap\n\n20% done", "# Overview\n\n60% done"),
        ("# Settings\n\n`idle`\n: Default is 40 seconds.", "# Settings\n\n`retry`\n: Default is 5 seconds."),
        ("# Settings\n\n`idle`\n\n: Default is 40s.", "# Settings\n\n`retry`\n\n: Default is 5s."),
        ("# Settings\n\n- `idle`\n  - Default: 40 seconds", "# Settings\n\n- `retry`\n  - Default: 5 seconds"),
        ("# Timers\n\nScreens dim. The default is 9 minutes.", "# Timers\n\nDoors lock. The default is 2 minutes."),
        (
            "# Mailer\n\n| Option | Default |\n|-|-|\n| wait | 5 ms |",
            "# Pager\n\n| Option | Default |\n|-|-|\n| wait | 9 ms |",
        ),
        ("# Audit trail\n\nTrail kept: 2 years", "# Trail\n\nTrail kept: 30 days"),
        ("# Study leave\n\nStaff get 5 days of leave.", "# Leave\n\nStaff get 25 days of leave."),
        ("# Search\n\nThe team meeting starts at 9:00.", "# Maps\n\nThe team meeting starts at 11:00."),
    ],
)
def test_a_label_or_default_means_what_its_place_is_about(one, other):
    assert between(one, other) == []


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("# Screening call\n\nDuration: 20 minutes.", "# Hiring\n\n## Screening call\n\nDuration: 50 minutes."),
        ("# Settings\n\n`idle`\n: Default is 40 seconds.", "# Settings\n\n`idle`\n: Default is 5 seconds."),
        ("# Expenses\n\n- Meal allowance: $30", "# Travel\n\n- Meal allowance: $45"),
        ("# Annual leave\n\nStaff get 28 days of leave.", "# Leave\n\nStaff get 25 days of leave."),
        ("# Booking leave\n\nStaff get 28 days of leave.", "# Leave\n\nStaff get 25 days of leave."),
    ],
)
def test_a_label_conflicts_where_both_places_are_about_one_thing(one, other):
    assert len(between(one, other)) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The printer must be plugged in.", "The printer isn’t plugged in."),
        ("The printer is plugged in.", "Look for these:\n\n- The printer is not plugged in."),
        ("Guests can join the network.", "## Troubleshooting\n\nGuests can't join the network."),
        ("Only the treasurer can sign cheques.", "Never sign cheques: only the treasurer can sign cheques."),
        ("Never share door codes.", "Please do not:\n\n- Share door codes."),
    ],
)
def test_a_symptom_or_a_rule_said_another_way_opposes_no_rule(one, other):
    assert between(one, other) == []


@pytest.mark.parametrize("other", ["Do not lock the side gate.", "## Problems\n\nYou must not lock the side gate."])
def test_a_ban_opposes_a_rule(other):
    assert len(between("You must lock the side gate.", other)) == 1


def test_a_note_that_gives_both_values_tells_two_cases_apart():
    tabs = '=== "Small"\n\n    Uploads are kept for 7 days.\n\n=== "Large"\n\n    Uploads are kept for 90 days.\n'

    assert between(tabs, tabs) == []
    assert between(tabs, "Uploads are kept for 30 days.")


def test_a_sentence_that_each_team_fills_in_is_no_conflict():
    times = ["Monday at 9:00", "Monday at 11:00", "Friday at 9:00", "Tuesday at 15:00"]
    notes = {f"{n}/faq.md": f"The guild gathers on {time}." for n, time in enumerate(times)}

    assert conflicts(notes) == []
    assert len(conflicts(dict(list(notes.items())[:2]))) == 1


def in_files(one, other, titles=("", "")):
    text = "{}\n\nPasswords expire after {} days."
    return conflicts({one: text.format(titles[0], 60), other: text.format(titles[1], 90)})


@pytest.mark.parametrize(
    "paths",
    [
        ("KB0012.md", "KB0345.md"),
        ("kb/KB0012/index.md", "kb/KB0345/index.md"),
        ("passwords.md", "passwords-v2.md"),
        ("p1.md", "p2.md"),
        ("01-it/2.3-passwords.md", "02-hr/4.1-faq.md"),
        ("Passwords 3f2a9c1e.md", "FAQ b20197d4.md"),
        ("v2/passwords.md", "v2/faq.md"),
    ],
)
def test_ids_in_paths_hide_no_conflict(paths):
    assert len(in_files(*paths)) == 1


def test_an_id_in_a_title_hides_no_conflict_but_a_model_narrows():
    assert in_files("a.md", "b.md", ("# KB0012: Passwords", "# KB0345: Passwords"))
    assert not in_files("a.md", "b.md", ("# X200 passwords", "# X300 passwords"))


@pytest.mark.parametrize(
    "paths",
    [
        ("v1/faq.md", "v2/faq.md"),
        ("2.3/faq.md", "2.4/faq.md"),
        ("1.x/faq.md", "faq.md"),
        ("versioned_docs/version-1.0/faq.md", "docs/faq.md"),
        ("client-0.5.md", "client-0.6.md"),
        ("2024/faq.md", "2025/faq.md"),
        ("2025-03-01-faq.md", "2025-03-08-faq.md"),
        ("blog/faq.md", "blog/welcome.md"),
        ("tier-1/faq.md", "tier-2/faq.md"),
        ("uk/faq.md", "US/faq.md"),
    ],
)
def test_releases_dates_and_regions_in_paths_narrow(paths):
    assert in_files(*paths) == []


def test_an_abbreviation_ends_no_sentence_and_a_label_starts_one():
    text = "Acme Inc. Payroll pays you.\n\nHost: Ana\nRoom: Attic"

    assert list(sentences_of(text)) == ["Acme Inc. Payroll pays you.", "Host: Ana", "Room: Attic"]


@pytest.mark.parametrize(("weeks", "is_conflict"), [("4 weeks", False), ("6 weeks", True)])
def test_a_week_may_be_five_days(weeks, is_conflict):
    found = between("The sabbatical lasts 20 days.", f"The sabbatical lasts {weeks}.")
    assert bool(found) == is_conflict
