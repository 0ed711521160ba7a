import pytest

from kebivo.core.notifications.recipients import Audience, Directory, Listing, Person, Target, recipients

HR, IT, EMPTY = 1, 2, 3
HOOK, LIST, HR_MAILBOX, DELETED = 10, 11, 12, 13
TO_HOOK, TO_LIST = Target("destination", HOOK), Target("destination", LIST)
TO_HR, TO_IT = Target("team", HR), Target("team", IT)
DIRECTORY = Directory(
    {
        HOOK: Listing(TO_HOOK),
        LIST: Listing(TO_LIST, ["desk@x", "Daily@x"]),
        HR_MAILBOX: Listing(TO_HR),
    },
    [
        Person(1, "ann@x", frozenset([HR])),
        Person(2, "daily@x", frozenset([HR]), wants_mail_at_once=False),
        Person(3, "off@x", frozenset([HR, EMPTY]), is_active=False),
        Person(4, "ian@x", frozenset([IT])),
    ],
)
ALL_OF_HR = ["ann@x", "daily@x"]
CASES = {
    "nobody is named": ([], [], {}, {}),
    "owning alone brings no mail": ([], [HR], {}, {}),
    "a webhook has no addresses": ([HOOK], [HR], {}, {TO_HOOK: []}),
    "a list has its own": ([LIST], [HR], {}, {TO_LIST: ["desk@x", "Daily@x"]}),
    "a team's destination is its active members": ([HR_MAILBOX], [], {}, {TO_HR: ALL_OF_HR}),
    "it falls to every owner": ([], [HR, IT], {"falls_to_teams": True}, {TO_HR: ALL_OF_HR, TO_IT: ["ian@x"]}),
    "a destination speaks for the team": ([HOOK], [IT], {"falls_to_teams": True}, {TO_HOOK: []}),
    "a deleted one doesn't": ([DELETED], [IT], {"falls_to_teams": True}, {TO_IT: ["ian@x"]}),
    "nor does any after a hand-over": (
        [HOOK],
        [IT],
        {"falls_to_teams": True, "is_handed_over": True},
        {TO_HOOK: [], TO_IT: ["ian@x"]},
    ),
    "named and owning is once": (
        [HR_MAILBOX],
        [HR],
        {"falls_to_teams": True, "is_handed_over": True},
        {TO_HR: ALL_OF_HR},
    ),
    "a team with no active member": ([], [EMPTY], {"falls_to_teams": True}, {}),
    "an owner's daily mail covers it": (
        [LIST, HR_MAILBOX],
        [HR],
        {"can_wait": True},
        {TO_LIST: ["desk@x"], TO_HR: ["ann@x"]},
    ),
    "but not another team's item": ([LIST], [IT], {"can_wait": True}, {TO_LIST: ["desk@x", "Daily@x"]}),
    "a person": ([], [], {"person_id": 2}, {Target("person", 2): ["daily@x"]}),
    "a person who is switched off": ([], [], {"person_id": 3}, {}),
}


@pytest.mark.parametrize(("destinations", "teams", "more", "expected"), CASES.values(), ids=CASES)
def test_who_hears(destinations, teams, more, expected):
    audience = Audience(destination_ids=frozenset(destinations), team_ids=frozenset(teams), **more)

    assert recipients(audience, DIRECTORY) == expected
