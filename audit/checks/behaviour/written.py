"""Tests that are written in the console, and how their rows and findings keep in step with them between audits."""

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from audit.checks.behaviour.files import Test
from audit.findings.kinds import WRONG_ANSWER
from audit.models import BehaviourTest, Finding, WrittenTest, knowledge_bases_of
from audit.models.behaviour import WAITING
from kebivo.core.items.claims import release_lost_claims
from kebivo.core.models import Agent, User
from kebivo.lib.errors import Conflict, Refusal
from kebivo.lib.validation import checked
from kebivo.nlp.detectors.personal_data import masked
from knowledge.models import path_list


def read_written(written: WrittenTest) -> Test:
    """Raises Refusal where a file that said the same would be invalid."""
    if written.agent is None:
        raise Refusal("Its agent has been removed.")
    if "question" not in written.keys:
        raise Refusal("Its question was erased with its conversation. Delete the test, or have it rewritten.")
    return checked(Test, {**written.keys, "agent": written.agent.name})


def agents_open_to(user: User) -> QuerySet[Agent]:
    """A test shows what an agent says to any question, so another team's agent takes an administrator."""
    reachable = Agent.objects.exclude(endpoint_type="")
    return reachable if user.is_superuser else reachable.filter(Q(team=None) | Q(team__in=user.teams.all()))


def is_known_question(question: str, agent: Agent, user: User) -> bool:
    """Whether this person is shown the agent's wrong answer to it. They may ask it again, whoever runs the agent."""
    wrong = Finding.objects.visible_to(user).filter(code=WRONG_ANSWER, agents__contains=path_list(agent.name))
    shown = (each.split() for each in wrong.values_list("details__question", flat=True) if isinstance(each, str))
    return bool(question.strip()) and question.split() in shown


def check_test(written: WrittenTest, *, by: User) -> None:
    """Raises Refusal, in the form `key: cause` where one key is at fault."""
    read_written(written)
    if not (by.is_superuser or written.team_id in by.team_ids()):
        raise Refusal("team: Choose one of your own teams.")
    if written.agent and not written.agent.endpoint_type:
        raise Refusal(f"agent: Kebivo can't reach {written.agent}. An administrator can say how, under Agents.")
    is_open = agents_open_to(by).filter(name=str(written.agent)).exists()
    if written.agent and not (is_open or is_known_question(written.keys["question"], written.agent, by)):
        raise Refusal(
            f"agent: {written.agent} is another team's, so only an administrator can put a question to it. "
            "You can only repeat, word for word, one that it has answered wrongly."
        )
    if written._state.adding and not knowledge_bases_of(by).filter(pk=written.knowledge_base_id).exists():
        raise Refusal("knowledge_base: Choose one in which your teams own something.")


@transaction.atomic
def save_test(written: WrittenTest, *, by: User) -> None:
    """A test stays in the knowledge base that it was written for."""
    stored = None if written._state.adding else _locked(written, by)
    if by.is_read_only:
        raise Refusal("You can read tests, but not change them.")
    if stored and stored.knowledge_base_id != written.knowledge_base_id:
        raise Refusal("knowledge_base: A test can't move to another knowledge base.")
    check_test(written, by=by)
    is_same = stored is not None and (stored.agent_id, stored.keys) == (written.agent_id, written.keys)
    written.changed_at = stored.changed_at if stored and is_same else timezone.now()
    written.save()
    follow_test(written, has_run=is_same)


@transaction.atomic
def delete_test(written: WrittenTest, *, by: User) -> None:
    """The next audit closes its findings as no longer checked."""
    stored = _locked(written, by)
    if by.is_read_only:
        raise Refusal("You can read tests, but not delete them.")
    BehaviourTest.objects.filter(knowledge_base=stored.knowledge_base_id, path=stored.test_path).delete()
    stored.delete()


def _locked(written: WrittenTest, user: User) -> WrittenTest:
    stored = WrittenTest.objects.select_for_update().filter(pk=written.pk).first()
    if stored is None or not WrittenTest.objects.visible_to(user).filter(pk=written.pk).exists():
        raise Conflict("This test has been deleted, or given to another team.")
    return stored


def follow_test(written: WrittenTest, *, has_run: bool) -> None:
    """Lists it as it is now, for its present team. `has_run` says that its latest outcome is of these very words."""
    about = {
        "name": written.name,
        "agent": written.agent.name if written.agent else "",
        "question": masked(written.keys.get("question", "")),
        "rule": written.keys.get("rule", ""),
        "team_id": written.team_id,
        "is_present": True,
    }
    waiting = {**about, "outcome": WAITING}
    BehaviourTest.objects.update_or_create(
        knowledge_base_id=written.knowledge_base_id,
        path=written.test_path,
        defaults=about if has_run else waiting,
        create_defaults=waiting,
    )
    findings = Finding.objects.filter(knowledge_base=written.knowledge_base_id, check_name="behaviour", handed_to=None)
    moved = findings.filter(details__test=written.test_path).exclude(team=written.team_id)
    if moved.update(team=written.team_id, is_told=False):
        release_lost_claims()
