"""Right replies that give another number than the note's, and wrong ones that look like them."""

import pytest

from tests.nlp.test_contradictions import Passage, differences, note, reply

NOTES = [
    Passage("Holidays", "Allowance", "Staff get 24 days of paid holiday a year."),
    Passage("Learning", "Budget", "Each person has a training budget of £900."),
    Passage("Hours", "", "We work Monday to Friday (35 hours)."),
    Passage("Travel", "Season tickets", "The company pays 70% of the price of a season ticket."),
    Passage("Exams", "", "The exam fee is £200. Members get 25% off."),
    Passage("Carers", "", "Carers get 3 weeks of leave on full pay. They can add 5 weeks on half pay."),
    Passage("Pension", "", "Pension payments are deferred for your first 60 days."),
    Passage("Loans", "", "Once probation is over, you can get a bike loan."),
    Passage("Gifts", "", "Gifts over £50 should not be accepted, and you should refuse the gift politely."),
    Passage("Shares", "", "All staff are eligible to join the share scheme, so it doesn't cover agency workers."),
]


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("I work half time. How much holiday do I get?", "You get 12 days of paid holiday."),
        ("I joined in September. How much holiday do I get?", "You get 8 days of paid holiday."),
        ("I spent a couple of hundred on books. What is my training budget?", "You have a training budget of £700."),
        ("I have 17 to take. Is that my holiday?", "The paid holiday is 17 days."),
        ("What is the training budget after the cut?", "That leaves you a training budget of £650."),
        ("What is the training budget?", "Each person has a training budget of £75 a month."),
        ("Can I sell holiday?", "You'd get 19 days of paid holiday a year."),
        ("What are the hours?", "We work Monday to Friday, 7 hours a day."),
        ("What do I pay for a season ticket?", "You pay 30% of the price of a season ticket."),
        ("Who pays for a season ticket?", "The company pays seven tenths of the price of a season ticket."),
        ("What is the exam fee for members?", "The members' exam fee is £150."),
        ("How much leave do carers get?", "Carers get 8 weeks of leave with pay."),
        ("How much holiday is mine to choose?", "Staff get 21 days of holiday, as the closure comes out of the 24."),
        ("How much holiday do I get?", "If a doctor signs it off, staff get 10 days of holiday a year."),
        ("How much unpaid holiday is there?", "Staff get 10 days of unpaid holiday a year."),
        ("How much sick leave is there?", "Staff get 10 days of paid sick leave a year."),
        ("Can I get a bike loan?", "You can't get a bike loan until probation is over."),
        ("Can I accept a £90 gift?", "You should not accept this gift."),
        ("Can temps join the share scheme?", "Agency temps aren't eligible to join the share scheme."),
    ],
)
def test_a_value_or_rule_for_another_case_is_not_flagged(model, question, text):
    assert reply(model, question, text, NOTES) == []


@pytest.mark.parametrize(
    ("question", "text", "value"),
    [
        ("I joined 2 years ago. How much holiday do I get?", "The paid holiday is 29 days a year.", "29 days"),
        ("What is the training budget?", "You have a training budget of £650.", "£650"),
        ("What is the training budget?", "£650.", "£650"),
        ("When does my pension start?", "Pension payments are deferred for 20 days.", "20 days"),
    ],
)
def test_a_value_in_the_notes_place_still_is(model, question, text, value):
    [(_, claimed, _)] = differences(reply(model, question, text, NOTES))
    assert claimed.startswith(value)


@pytest.mark.parametrize("question", ["How long do carers get?", "I took 1 week. How long do carers get?"])
def test_the_notes_own_sentence_with_another_value_is_flagged_though_a_sum_gives_it(model, question):
    found = reply(model, question, "The handbook says: carers get 2 weeks of leave on full pay.", NOTES)
    assert differences(found) == [("duration", "2 weeks", "3 weeks")]


def test_a_sentence_is_not_held_against_another_than_the_one_that_it_speaks_of(model):
    notes = [Passage("Bikes", "", "You can spend £2,000 on a bike and helmet.\nYou save 30% on a bike and helmet.")]
    assert reply(model, "What do I save on a bike?", "You save £240 on a bike and helmet.", notes) == []


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (
            ("Leave", "", "Everyone gets 25 days of paid leave a year."),
            ("Illness", "", "You get 20 days of sick leave."),
        ),
        (("Leave", "", "Everyone gets 25 days of paid leave."), ("Sick leave", "", "Sick leave is paid for 20 days.")),
        (("Leave", "", "Everyone gets 25 days of paid leave."), ("Illness", "", "Paid sick leave is 20 days a year.")),
        (("Leave", "", "Everyone gets 25 days of leave."), ("FAQ", "How much sick leave do I get?", "20 days.")),
        (("Gym", "", "We put £200 a year towards the gym."), ("Therapy", "", "We put £400 a year towards sessions.")),
        (("Flights", "", "Arrive 90 minutes early."), ("Interviews", "", "Arrive 20 minutes early, with a pen.")),
        (("Fire safety training", "", "Finish it in 14 days."), ("Food safety training", "", "Finish it in 30 days.")),
    ],
)
def test_a_note_on_a_narrower_subject_is_no_conflict(model, one, other):
    for (title, heading, text), passage in ((one, other), (other, one)):
        assert note(model, title, text, [Passage(*passage)], heading) == []


@pytest.mark.parametrize(
    ("heading", "text"),
    [
        ("How big is my training budget?", "At present it is £1,200."),
        ("what is the training budget", "£1,200."),
        ("Learning", "Remember that each person has a training budget of £1,200."),
    ],
)
def test_a_note_that_restates_a_value_under_another_title_is_flagged(model, heading, text):
    notes = [Passage("Learning", "Learning › Budget", "Each person has a training budget of £900.")]

    assert differences(note(model, "Meals", text, notes, heading)) == [("amount", "£1,200", "£900")]
    assert note(model, "Meals", text.replace("1,200", "900"), notes, heading) == []
