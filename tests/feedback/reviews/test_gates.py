"""Real graphs with two gates, in the worker and on a LangGraph Server, and a client that resumes them."""

import pytest
from langgraph.pregel.remote import RemoteGraph

from feedback.reviews.models import Pipeline, PipelineRun
from feedback.reviews.rejections import review
from feedback.reviews.runners import server
from feedback.reviews.transitions import AI
from kebivo.client import Kebivo, KebivoError
from kebivo.core.tokens import create_token
from tests.support import graphs
from tests.support.reviews import REJECTED, worked

pytestmark = pytest.mark.usefixtures("transactional_db", "loopback_allowed")
BETTER = "We will look into it."


@pytest.fixture(params=["local", "server"])
def running(request, pipeline, settings):
    """running(name) makes that graph the pipeline's, and returns it as a client has it."""
    settings.GRAPHS = graphs.LISTED

    def use(name):
        if request.param == "local":
            Pipeline.objects.update(graph=name)
            return getattr(graphs.in_memory, name)
        url = request.getfixturevalue("graph_server")
        Pipeline.objects.update(runner_type="langgraph", url=url, assistant=name, timeout=60)
        return RemoteGraph(name, url=url)

    return use


@pytest.fixture
def corrected(reject):
    return lambda **given: worked(reject({"says": BETTER, **given}, feedback_handler_type=AI))


@pytest.fixture
def resume(live_server, project):
    """resume(record, graph) returns what the gates were told, and the nodes that still wait."""
    kebivo = Kebivo("refund-reply", url=live_server.url, token=create_token(project, scopes=["reviews:read"])[1])

    def resumed(record, graph, value="yes"):
        kebivo.resume(str(record.pk), graph, value)
        state = graph.get_state({"configurable": {"thread_id": record.correction_run.thread_id}})
        return {key: said for key, said in state.values.items() if key.endswith("_said")}, list(state.next)

    return resumed


@pytest.mark.parametrize("name", ["legal_first", "side_by_side"])
@pytest.mark.parametrize("budget_shows", ["amount", "plain"])
def test_only_the_gate_that_rejected_is_read_and_answered(running, corrected, resume, name, budget_shows):
    graph = running(name)

    record = corrected(budget_shows=budget_shows)

    assert (record.correction_accepted, record.corrected_output) == (True, {"text": BETTER})
    assert resume(record, graph) == ({"legal_said": "yes"}, ["budget"])
    assert resume(record, graph, "again") == ({"legal_said": "yes"}, ["budget"])


@pytest.mark.parametrize("budget_shows", ["amount", "plain"])
def test_a_correction_that_stops_at_an_earlier_gate_is_escalated(running, corrected, resume, budget_shows):
    graph = running("budget_first")

    record = corrected(budget_shows=budget_shows)

    assert (record.status, record.corrected_output) == ("escalated", None)
    assert "stopped at budget, not at the gate legal" in record.cause
    with pytest.raises(KebivoError, match="not_accepted"):
        resume(record, graph)


def test_where_names_dont_tell_a_person_looks_until_the_node_is_named(running, corrected, resume, pipeline):
    graph = running("unnamed_side_by_side")

    record = corrected()
    assert (record.needs_human_review, record.corrected_output) == (True, {"text": BETTER})
    assert "can't tell which is the gate legal" in corrected(budget_shows="plain").cause
    review(record, "resolved", by="a person")
    assert resume(record, graph) == ({"legal_said": "yes"}, ["first"])

    pipeline.gates.create(gate_id="legal", node="second")
    assert resume(corrected(budget_shows="plain"), graph) == ({"legal_said": "yes"}, ["first"])


def test_a_pause_that_may_be_another_gates_is_never_accepted_unseen(running, corrected, pipeline):
    running("unnamed_in_sequence")
    assert corrected().needs_human_review

    pipeline.gates.create(gate_id="budget")
    record = corrected(budget_shows="plain")
    assert record.needs_human_review
    assert "waits at first" in record.correction_run.doubt

    pipeline.gates.create(gate_id="legal", node="second")
    assert "not at the gate legal" in corrected(budget_shows="plain").cause


def test_a_breakpoint_is_checked_by_its_state_and_passed_once(running, corrected, resume, pipeline):
    graph = running("breakpoints")
    pipeline.evals.create(name="polite", eval_type="not_contains", config={"value": "never", "field": "text"})

    assert "repeats" in corrected(says=REJECTED["text"]).cause
    assert "fails the eval polite" in corrected(says="Never.").cause
    record = corrected()
    assert (record.needs_human_review, record.corrected_output) == (True, None)
    review(record, "resolved", by="a person")
    assert [resume(record, graph) for _ in "12"] == [({}, ["budget"])] * 2


def test_breakpoints_that_go_on_together_pass_no_other_gate(running, corrected, pipeline):
    running("breakpoints_side_by_side")
    pipeline.gates.create(gate_id="budget")

    assert "can only go on together" in corrected().cause


@pytest.mark.parametrize("shows", ["wrapped", "bare"])
def test_an_output_is_checked_whatever_it_is_wrapped_in(running, corrected, resume, pipeline, shows):
    graph = running("legal_first")
    pipeline.evals.create(name="polite", eval_type="not_contains", config={"value": "never", "field": "text"})

    assert "repeats" in corrected(says=REJECTED["text"], shows=shows).cause
    assert "fails the eval polite" in corrected(says="Never.", shows=shows).cause
    assert resume(corrected(shows=shows), graph) == ({"legal_said": "yes"}, ["budget"])


def test_a_gate_that_only_asks_is_checked_by_the_state_and_needs_a_person(running, corrected):
    running("legal_first")

    assert "repeats" in corrected(says=REJECTED["text"], shows="question").cause
    assert corrected(shows="question").needs_human_review


def test_a_correction_from_before_pauses_were_kept_answers_no_other_gate(running, corrected, resume):
    graph = running("legal_first")
    record = corrected(budget_shows="plain")
    PipelineRun.objects.update(pause_id="")

    assert [resume(record, graph) for _ in "12"] == [({"legal_said": "yes"}, ["budget"])] * 2


def test_a_large_state_is_read_and_a_huge_one_is_named(graph_server, corrected, monkeypatch):
    Pipeline.objects.update(runner_type="langgraph", url=graph_server, assistant="legal_first", timeout=60)

    assert corrected(ballast_mib=5).corrected_output == {"text": BETTER}
    monkeypatch.setattr(server, "MAX_STATE_MIB", 1)
    assert "state is over 1 MiB" in corrected(ballast_mib=2).cause
