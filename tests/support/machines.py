"""The base of the state machines in tests/invariants: a small company whose people use the console's own actions."""

from django.contrib import admin
from django.db import transaction
from django.http import QueryDict
from django.urls import reverse
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from kebivo.console.actions import perform
from kebivo.core.items.undo import Recorder
from kebivo.core.models import Team, User
from kebivo.lib.errors import Refusal

TEAMS = ("hr", "it", "legal")
MEMBERS = {"hr-lead": ["hr"], "hr-second": ["hr"], "it-lead": ["it"], "both": ["hr", "it"], "counsel": ["legal"]}

teams = st.sampled_from(TEAMS)
members = st.sampled_from(list(MEMBERS))
people = st.sampled_from([*MEMBERS, "admin"])
picks = st.integers(0, 30)
"""For `pick`, since the rows that exist are known only when a step runs."""


def pick(rows, number):
    rows = list(rows)
    return rows[number % len(rows)] if rows else None


def run_machine(machine, *, examples, steps):
    """Each example runs in a transaction that is rolled back. The test needs the `db` fixture.

    A failure isn't shrunk: that would outlast the test's time limit, and only the timeout would be shown.
    """
    limits = settings(max_examples=examples, stateful_step_count=steps, phases=["generate"])
    run_state_machine_as_test(machine, settings=limits)


class Company(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        reverse("admin:index")  # loads the console's pages
        self._transaction = transaction.atomic()
        self._transaction._from_testcase = True  # as Django marks a test's own, inside which the judge may be asked
        self._transaction.__enter__()
        self.teams = {name: Team.objects.create(name=name) for name in TEAMS}
        User.objects.create_superuser("admin@example.com")
        for name, own in MEMBERS.items():
            User.objects.create_user(f"{name}@example.com").teams.set(self.teams[team] for team in own)
        self.undos = []

    def teardown(self):
        transaction.set_rollback(True)
        self._transaction.__exit__(None, None, None)

    def person(self, name):
        return User.objects.get(email=f"{name}@example.com")

    def press(self, who, item, button, **fields):
        """As the item's page would. Returns whether it was done: not if they can't open the page, or it refuses."""
        user, model = self.person(who), type(item)
        item = model.objects.visible_to(user).filter(pk=item.pk).first()
        if item is None or not user.is_active:
            return False
        data = QueryDict(mutable=True)
        for name, value in fields.items():
            data.setlist(name, [str(each) for each in (value if isinstance(value, list) else [value])])
        action, recorder = admin.site.get_model_admin(model).all_actions()[button], Recorder()
        try:
            perform(action, item, user, data, recorder=recorder)
        except Refusal:
            return False
        if record := recorder.save(action.label, by=user):
            self.undos.append(record)
        return True

    @rule(who=members, team=teams)
    def join_or_leave(self, who, team):
        user, team = self.person(who), self.teams[team]
        if team.members.filter(pk=user.pk).exists():
            team.members.remove(user)
        else:
            team.members.add(user)

    @rule(who=members)
    def switch_off_or_on(self, who):
        user = self.person(who)
        user.is_active = not user.is_active
        user.save()
