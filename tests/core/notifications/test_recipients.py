import pytest

from kebivo.core.notifications.recipients import Audience, Directory, Listing, Person, Target, recipients

HR, IT, EMPTY = 1, 2, 3
HOOK, LIST, HR_MAILBOX, DELETED, MIXED, GONE = range(10, 16)
TO_MIXED = Target("destination", MIXED)
TRUSTED = ["admin@x", "unknown@x"]
TO_HOOK, TO_LIST = Target("destination", HOOK), Target("destination", LIST)
TO_HR, TO_IT = Target("team", HR), Target("team", IT)
DIRECTORY = Directory(
    {
        HOOK: Listing(TO_HOOK),
        LIST: Listing(TO_LIST, ["desk@x", "Daily@x"]),
        HR_MAILBOX: Listing(TO_HR),
        MIXED: Listing(TO_MIXED, ["ann@x", "IAN@x", "off@x", "former-admin@x", "teamless@x", *TRUSTED]),
        GONE: Listing(Target("destination", GONE), ["former-admin@x"]),
    },
    [
        Person(1, "ann@x", frozenset([HR])),
        Person(2, "daily@x", frozenset([HR]), wants_mail_at_once=False),
        Person(3, "off@x", frozenset([HR, EMPTY]), is_active=False),
        Person(4, "ian@x", frozenset([IT])),
        Person(5, "admin@x", frozenset([9]), wants_mail_at_once=False, is_administrator=True),
        Person(6, "former-admin@x", is_active=False, is_administrator=True),
        Person(7, "teamless@x"),
    ],
)
ALL_OF_HR = ["ann@x", "daily@x"]
CASES = {
    "nobody is named": ([], [], {}, {}),
    "owning alone brings no mail": ([], [HR], {}, {}),
    "a webhook has no addresses": ([HOOK], [HR], {}, {TO_HOOK: []}),
    "a list has its own": ([LIST], [HR], {}, {TO_LIST: ["desk@x", "Daily@x"]}),
    "a team's destination is its active members": ([HR_MAILBOX], [HR], {}, {TO_HR: ALL_OF_HR}),
    "it hears nothing of another team's": ([HR_MAILBOX], [IT], {}, {}),
    "or of nobody's": ([HR_MAILBOX], [], {}, {}),
    "and doesn't speak for another team": ([HR_MAILBOX], [IT], {"falls_to_teams": True}, {TO_IT: ["ian@x"]}),
    "but gets counts": ([HR_MAILBOX], [], {"is_for_anyone": True}, {TO_HR: ALL_OF_HR}),
    "a list leaves off all but the owners' members": ([MIXED], [HR], {}, {TO_MIXED: ["ann@x", *TRUSTED]}),
    "an item with no team is no team member's": ([MIXED], [], {}, {TO_MIXED: TRUSTED}),
    "either owner hears": ([MIXED], [HR, IT], {}, {TO_MIXED: ["ann@x", "IAN@x", *TRUSTED]}),
    "counts are for all who are switched on": (
        [MIXED],
        [],
        {"is_for_anyone": True},
        {TO_MIXED: ["ann@x", "IAN@x", "teamless@x", *TRUSTED]},
    ),
    "a list with nobody left hears nothing": ([GONE], [HR], {}, {}),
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
    "but not an administrator's, for another team's item": (
        [MIXED],
        [HR],
        {"can_wait": True},
        {TO_MIXED: ["ann@x", *TRUSTED]},
    ),
    "a person": ([], [], {"person_id": 2}, {Target("person", 2): ["daily@x"]}),
    "a person who is switched off": ([], [], {"person_id": 3}, {}),
}


@pytest.mark.parametrize(("destinations", "teams", "more", "expected"), CASES.values(), ids=CASES)
def test_who_hears(destinations, teams, more, expected):
    audience = Audience(destination_ids=frozenset(destinations), team_ids=frozenset(teams), **more)

    assert recipients(audience, DIRECTORY) == expected
