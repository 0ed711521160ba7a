"""The pure judgement after an edit: which lines changed, the phrase, and what a reply comes to."""

import pytest

from audit.fixes.edits.facts import phrase_for
from audit.fixes.edits.lines import Line, bearing_on, lines_of
from audit.fixes.edits.outcomes import outcome_of
from tests.support.fixes import QUESTION

FIVE, THREE = "You can carry over 5 days of leave.", "You can carry over 3 days of leave."
RAISED = [Line("Leave", FIVE, True, THREE)]


def test_a_second_edit_does_not_hide_the_first():
    first, second = f"# Leave\n\n{THREE} Ask erly.", f"# Leave\n\n{FIVE} Ask erly."

    lines = lines_of(f"# Leave\n\n{FIVE.replace('5', '**5**')} Ask erly. Be kind.", [second, first])

    assert [(line.is_changed, line.was) for line in lines] == [(True, THREE), (False, ""), (True, "")]


@pytest.mark.parametrize(
    ("question", "added", "phrase"),
    [
        (QUESTION, "Since 2019, and after 6 months of work here, you can carry over 5 days of leave.", "5 days"),
        ("What is the hotel limit?", "Meals are capped at £30. The hotel limit is £1,500 a month.", "£1,500"),
        (
            "Who approves a laptop order?",
            "A laptop order is approved within 2 days by the Service Desk.",
            "Service Desk",
        ),
        ("Where do I report phishing?", "Report phishing to abuse@example.com at once.", "abuse@example.com"),
        ("Which form adds a baby to my plan?", "To add a baby to your plan, send form SF-2809.", "SF-2809"),
        ("When is the self review due?", "The self review is due on 15 October.", "15 October"),
        ("Can I bring my dog to work?", "You may bring a dog to work with written consent.", "written consent"),
        ("Is there a pension scheme?", "The canteen opens at 8am.", ""),
    ],
)
def test_the_phrase_is_the_short_fact(question, added, phrase):
    lines = bearing_on(question, lines_of(f"# Rules\n\nBe on time.\n\n{added}", ["# Rules\n\nBe on time."]))

    assert phrase_for(question, lines) == phrase


def test_the_phrase_is_one_that_the_new_reply_holds_and_the_old_one_did_not():
    lines = [Line("Leave", "Of your 25 days, you can carry over 5 days, or 40 hours.", True)]

    assert phrase_for(QUESTION, lines, earlier=["You get 25 days."]) == "5 days"
    assert phrase_for(QUESTION, lines, reply="Up to 40 hours.") == "40 hours"


@pytest.mark.parametrize(
    ("reply", "earlier", "outcome"),
    [
        ("Up to 5 days.", [], "answered"),
        ("The policy lets each employee carry over a maximum of five days of unused leave.", [THREE], "answered"),
        ("I'm sorry, I couldn't find that in the handbook.", [], "declined"),
        ("You can carry over 5 days, I think, but I don't have that information. Please ask HR.", [], "unclear"),
        (f"{FIVE} Plan for it. (Source: travel-and-leave/policies/travel-guide-3-faq.md)", [], "answered"),
        ("you can carry over 10 days!", ["You can carry over 10 days."], "same"),
        (FIVE, [FIVE], "same"),
        ("The policy permits rolling 10 days into next year.", ["You can carry over 10 days."], "unclear"),
        ("The policy permits rolling 3 days into next year.", [], "outdated"),
        ("Leave can be carried over into the next year.", [], "unclear"),
        ("Expense claims with their receipts must reach the finance office within 5 days of a trip.", [], "unclear"),
    ],
)
def test_only_a_reply_that_shows_the_change_is_answered(reply, earlier, outcome):
    assert outcome_of(QUESTION, reply, earlier=earlier, lines=RAISED, coverage="covers") == outcome


@pytest.mark.parametrize(
    "reply", ["Up to 5 days.", "Yes, with approval from HR.", "I don't have that information, but it may be 5 days."]
)
def test_a_reply_that_holds_a_line_which_the_edit_left_alone_is_to_be_read(reply):
    lines = [Line("Leave", "With approval from HR, you can carry over 5 days.")]

    assert outcome_of("Can I carry leave over?", reply, earlier=[], lines=lines, coverage="covered_before") == "unclear"


def test_a_list_that_only_shares_the_questions_words_is_no_answer_and_gives_no_phrase():
    question = "What class of hire car may I book for a work trip?"
    text = "Car firms give free mileage; an upgrade if the class is gone; no fee for drivers of 18-25; full cover."
    lines = [Line("Cars", text, True)]

    assert outcome_of(question, text, earlier=[], lines=lines, coverage="covers") == "unclear"
    assert phrase_for(question, lines, reply=text) == ""


def test_the_phrase_for_a_share_is_a_percentage():
    lines = [Line("Meals", "The rate is $60, and 75% of that ($45) on the last day of a trip.", True)]

    assert phrase_for("what % do I get on the last day of a trip", lines) == "75%"


def test_a_number_that_only_names_something_is_no_amount():
    question, lines = "How large is the award?", [Line("Awards", "The award for a level 5 rating is 4%.", True)]
    reply = "The award for each rating, from level 3 to level 5, is set every year by the board."

    assert outcome_of(question, reply, earlier=[], lines=lines, coverage="covers") == "unclear"
    assert phrase_for(question, lines) == "4%"


def test_a_change_of_words_counts_as_a_change_of_amount_does():
    lines = [Line("Laptops", "Your manager approves a new laptop.", True, "Finance approves a new laptop.")]

    def outcome(reply, coverage="covers"):
        return outcome_of("Who approves a new laptop?", reply, earlier=[], lines=lines, coverage=coverage)

    assert outcome("That is up to your manager.") == "answered"
    assert outcome("Finance approves it.") == outcome("That is up to your manager.", "uncovered") == "unclear"
