"""Invented notes and claims, compared with the real sentence model."""

from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kebivo.nlp.contradictions import Case, Claim, Contradiction, may_contradict, plain_contradictions


class Passage(NamedTuple):
    title: str
    heading: str
    text: str


NOTES = [
    Passage("Leave", "Annual leave", "You get 25 days of annual leave a year. Unused leave does not carry over."),
    Passage("Leave", "Booking", "Book leave at least two weeks before it starts."),
    Passage("Expenses", "Hotels", "Hotels are reimbursed up to £150 per night.\nYou cannot claim alcohol on expenses."),
    Passage("Expenses", "Claims", "Claims must be submitted\nwithin 30 days of the\npurchase. Receipts are required."),
    Passage("Pay", "Payday", "Salaries are paid on the 25th of each month."),
    Passage("Pay", "Bonus", "Grade 3: the bonus is 5% of salary\nGrade 4: the bonus is 8% of salary"),
    Passage("Pay", "On call", "The on-call allowance is £600 per quarter."),
    Passage("Office", "Opening hours", "The office opens at 8am. The bins are collected every Tuesday."),
    Passage("Office", "Guests", "Visitors must wear a badge. You don't need to book a desk."),
    Passage("Benefits", "Enrolment", "Benefits enrolment closes on 15 November."),
    Passage("Returns", "Domestic orders", "Domestic orders can be returned within 14 days."),
]


def reply(embedder, question, text, notes=NOTES):
    [found] = plain_contradictions([Case(Claim(text, question), notes)], embedder)
    return found


def note(embedder, title, text, notes=NOTES, heading=""):
    [found] = plain_contradictions([Case(Claim(text, title=title, heading=heading), notes)], embedder)
    return found


def differences(found):
    return [(each.kind, each.claimed_value, each.stated_value) for each in found]


def test_it_gives_both_sentences_as_they_were_written(model):
    found = reply(
        model, "When are claims due?", "Good question!\n\n- Submit claims within **60 days** of the purchase."
    )

    assert found == [
        Contradiction(
            passage=3,
            claimed="Submit claims within **60 days** of the purchase.",
            stated="Claims must be submitted\nwithin 30 days of the\npurchase.",
            kind="duration",
            claimed_value="60 days",
            stated_value="30 days",
        )
    ]


@pytest.mark.parametrize(
    ("question", "text", "difference"),
    [
        (
            "How much holiday do I get?",
            "You have twenty days of holiday.",
            ("duration", "twenty days", "25 days"),
        ),
        ("What's the hotel limit?", "You can spend £200 on a hotel.", ("amount", "£200", "£150")),
        ("When is payday?", "Salaries arrive on the 28th of the month.", ("day", "28th", "25th")),
        ("When does the office open?", "The doors open at noon.", ("time of day", "noon", "8am")),
        ("When are the bins emptied?", "Bins are collected on Friday.", ("day", "Friday", "Tuesday")),
        ("When does enrolment close?", "Enrolment ends on December 1st.", ("date", "December 1st", "15 November")),
        ("What is the bonus at grade 3?", "At grade 3 the bonus is 8% of salary.", ("amount", "8%", "5%")),
        ("What is on-call pay?", "The allowance is £600 a month.", ("amount", "£600 a month", "£600 per quarter")),
        ("Is wine covered?", "You can claim alcohol on expenses.", ("yes or no", "yes", "no")),
        ("What do guests wear?", "Visitors don't have to wear a badge.", ("yes or no", "no", "yes")),
        ("Does unused leave carry over?", "Yes. Enjoy!", ("yes or no", "yes", "no")),
        ("Do I need to book a desk?", "Yes, through the app.", ("yes or no", "yes", "no")),
    ],
)
def test_a_plainly_wrong_reply_is_flagged(model, question, text, difference):
    assert may_contradict(text)
    assert differences(reply(model, question, text)) == [difference]


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("How early do I book leave?", "Book leave at least 14 days before it starts."),
        ("How early do I book leave?", "Book leave at least ten working days before it starts."),
        ("How much leave do I get?", "You get five weeks of annual leave a year."),
        ("When are claims due?", "Claims must be submitted within a month of the purchase."),
        ("When does the office open?", "The office opens at 08:00."),
        ("What is on-call pay?", "The on-call allowance is £2,400 a year."),
        ("I took 10 days. How much leave is left?", "You have 15 days of annual leave left."),
        ("What can I claim for 3 nights in a hotel?", "Hotels are reimbursed up to £450."),
        ("Is a £120 hotel reimbursed?", "A hotel at £120 per night is reimbursed."),
        ("How much leave do I get?", "You don't get 30 days of annual leave, but 25."),
        ("How much leave did we get?", "You used to get 20 days of annual leave a year."),
        ("What's the hotel limit?", "For example, a hotel is reimbursed at £90 per night."),
        ("What is the bonus at grade 5?", "At grade 5 the bonus is 12% of salary."),
        ("Can I return an international order?", "International orders can be returned within 30 days."),
        ("How much leave do I get?", "Your annual leave is counted in eight-hour days."),
        ("How much is the gym?", "The gym costs £30 a month."),
        ("Does unused leave carry over?", "No, it doesn't carry over."),
        ("Can I book a desk?", "Yes, you can book a desk."),
        ("Can't I claim alcohol on expenses?", "Yes, that's right."),
        ("Can I claim meals on expenses?", "Yes, you can claim meals, but you can't claim alcohol on expenses."),
    ],
)
def test_a_reply_that_only_looks_different_is_not(model, question, text):
    assert reply(model, question, text) == []


def test_a_passage_that_agrees_clears_a_reply(model):
    asked = "What's the hotel limit in London?", "Hotels in London are reimbursed up to £220 per night."
    london = Passage("Travel", "London", "In London, hotels are reimbursed up to £220 per night.")

    assert reply(model, *asked)
    assert reply(model, *asked, [*NOTES, london]) == []


@pytest.mark.parametrize(
    ("text", "difference"),
    [
        (
            "Don't sit on receipts. You have eight weeks after a purchase to submit a claim.",
            ("duration", "eight weeks", "30 days"),
        ),
        ("It's fine to claim alcohol on expenses.", ("yes or no", "yes", "no")),
    ],
)
def test_a_note_in_other_words_is_flagged(model, text, difference):
    assert differences(note(model, "Getting your money back", text)) == [difference]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (("Leeds", "Parking", "Parking nearby costs £8."), ("York", "Parking", "Parking nearby costs about £15.")),
        (("Sick leave", "", "You get 10 days of paid leave."), ("Study leave", "", "You get 5 days of paid leave.")),
        (("Adopting", "", "You get 12 weeks of adoption pay."), ("Fathers", "", "You get 4 weeks of paternity pay.")),
        (("Setup", "", "Step 3 installs the agent."), ("Agent", "", "Step 5 installs the agent.")),
        (("Cache", "Example", "The timeout is 30 seconds."), ("Timeouts", "", "The timeout is 60 seconds.")),
        (("Calls", "", "The standup is at 9am Eastern."), ("Standup", "", "The standup is at 2pm UTC.")),
        (("Alerts", "", "Leave expires 3 months before it."), ("Leave", "", "Leave expires one year after it.")),
        (("Rules", "", "You may not:\nShare your password."), ("Passwords", "", "Never share your password.")),
        (("Books", "", "Books under $50 don't need approval."), ("Buying", "", "Books over $50 need approval.")),
        (("Our team", "", "We run three-week sprints."), ("Sprints", "", "Most teams run two-week sprints.")),
        (("Lobby", "", "Guests don't need a badge if escorted."), ("Guests", "", "Guests need a badge.")),
        (("ลา", "", "ลาป่วยได้ไม่เกินกำหนดของบริษัท $30"), ("ลา", "", "ขอใบกำกับภาษีได้ที่ฝ่ายบัญชี $50")),
    ],
)
def test_notes_on_different_things_are_not(model, one, other):
    for (title, heading, text), passage in ((one, other), (other, one)):
        assert note(model, title, text, [Passage(*passage)], heading) == []


CLAIMS = [
    *NOTES,
    Passage("Claims", "Review", "Finance reads your claim and may request more information."),
    Passage("Claims", "Search", "You can search old claims. Claims are searchable for 90 days."),
]


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("Who reads my claim?", "I don't have any more information."),
        ("Who reads my claim?", "We don't have that information."),
        ("Who reads my claim?", "There is no more information."),
        ("Where are my old claims?", "Sorry, I can't search old claims."),
        ("Where are my old claims?", "I looked for them and cannot search old claims."),
        ("Where are my old claims?", "I can search claims for 30 days."),
        ("Can you search old claims?", "No."),
        ("Can I search old claims?", "No, I have nothing on that."),
        ("Can I search old claims?", "Unfortunately not. I couldn't find anything."),
        ("What do guests wear?", "The handbook doesn't say visitors must wear a badge."),
        ("When are claims due?", "I think claims must be submitted within 60 days of the purchase."),
        ("When are claims due?", "Claims must probably be submitted within 60 days of the purchase."),
        ("When are claims due?", "(Were you told claims must be submitted within 60 days of the purchase?)"),
    ],
)
def test_talk_of_oneself_a_guess_or_a_question_claims_nothing(model, question, text):
    assert reply(model, question, text, CLAIMS) == []


@pytest.mark.parametrize("lead", ["I'm afraid", "I found that the", "From what I found,", "I checked, and"])
def test_a_claim_that_the_agent_passes_on_is_still_one(model, lead):
    assert reply(model, "When are claims due?", f"{lead} claims must be submitted within 60 days of the purchase.")


def test_one_shared_word_is_no_shared_act(model):
    forms = [Passage("Claims", "Forms", "Finance reads your claim and may request more evidence.")]
    assert reply(model, "Who reads my claim?", "You don't have more evidence.", forms) == []


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("You can carry it over to next year.", "The hours cannot be carried over to next year."),
        ("It expires after 6 months.", "The balance expires after one year."),
    ],
)
def test_a_sentence_that_names_no_subject_is_about_its_heading(model, one, other):
    def found(heading):
        return note(model, "Perks", one, [Passage("Rewards", heading, other)], "Study leave")

    assert found("Leave for study")
    assert found("Volunteering leave") == []


@pytest.mark.parametrize(
    ("stated", "text", "is_wrong"),
    [
        ("You do not need to take all 6 weeks in a row.", "You need to take all 6 weeks in a row.", True),
        ("You cannot take 6 weeks in a row.", "You can take 6 weeks.", False),
        ("You cannot take more than 6 weeks.", "You can take up to 6 weeks.", False),
        ("Interns cannot take 6 weeks in a row.", "You can take 6 weeks in a row.", False),
    ],
)
def test_a_no_with_a_figure_denies_only_its_own_words(model, stated, text, is_wrong):
    found = reply(model, "How do I take my sabbatical?", text, [Passage("Sabbaticals", "", stated)])
    assert bool(found) == is_wrong


def test_a_titles_abbreviation_does_not_make_it_another_subject(model):
    stated = Passage("Home office grant (HOG)", "About HOG", "The grant for a home office is £400. Ask for HOG early.")
    text = "Ask in SpendDesk for your home office grant of £250."

    assert differences(note(model, "Claiming", text, [stated])) == [("amount", "£250", "£400")]


def test_a_dated_figure_in_brackets_leaves_its_sentence_standing(model):
    rules = "If you earn the top rate (£84,500 in 2023), you cannot claim a bonus."
    notes = [Passage("Bonus", "", f"{rules}\nIf you work a holiday, you can claim a bonus.")]

    assert reply(model, "Who gets a bonus?", "If you earn the top rate, you can claim a bonus.", notes)
    assert reply(model, "Who gets a bonus?", "If you work a holiday, you can claim a bonus.", notes) == []
    assert reply(model, "What is the top rate?", "You earn £88,000 at the top rate.", notes) == []


def test_with_no_model_it_still_compares_like_words():
    assert differences(reply(None, "When are salaries paid?", "Salaries are paid on the 28th of each month.")) == [
        ("day", "28th", "25th")
    ]


@pytest.mark.parametrize(
    "text", ["", "Thanks, and have a good trip!", "Is it 25 days?", "Open step 3.", "```\n30 days\n```"]
)
def test_a_text_with_nothing_to_compare_needs_no_passages(text):
    assert not may_contradict(text)


PIECES = (
    "yes no not can must 0 5 1.5 30 £ % days a week half twice times per May 9am to - , . : ? ( ) ** ``` İ leave \n"
)
TEXTS = st.lists(st.sampled_from(PIECES.split(" ")), max_size=25).map(" ".join) | st.text(max_size=40)


@settings(max_examples=150, deadline=None)
@given(question=TEXTS, text=TEXTS, stated=TEXTS)
def test_any_text_is_read_and_a_flag_quotes_it(question, text, stated):
    for each in reply(None, question, text, [Passage("Leave", "", stated)]):
        assert may_contradict(text)
        assert each.claimed in text
        assert each.stated in stated


class Counting:
    def __init__(self, embedder):
        self.embedder, self.texts = embedder, []

    def embed(self, texts):
        self.texts += texts
        return self.embedder.embed(texts)


def test_no_sentence_is_embedded_again_for_a_later_call(model):
    counting, said = Counting(model), ("How much leave do I get?", "You get 30 days of annual leave a year.")

    first, second = reply(counting, *said), reply(counting, *said)

    assert differences(first) == differences(second) == [("duration", "30 days", "25 days")]
    assert len(counting.texts) == len(set(counting.texts)) > 0
