import pytest

from kebivo.core.links import console_path
from kebivo.core.models import Agent
from knowledge.models import ProjectLink
from tests.support.fixes import LEAVE, QUESTION, VPN, note, tonight


@pytest.fixture
def notes(handbook, project):
    ProjectLink.objects.create(project=project, knowledge_base=handbook.row)
    return handbook.write(VPN)


@pytest.fixture
def agent(web_server, loopback_allowed, hr):
    server = web_server(lambda request: (200, {"text": "Up to 5 days."}))
    server.row = Agent.objects.create(name="helper", team=hr, endpoint_type="http", url=server.url, reply="text")
    return server


@pytest.fixture
def fixed(notes, agent, report, owner, signed_in, hr_mail):
    """A resolved group with a nightly check."""
    notes.write({"leave.md": note(LEAVE)})
    group = report(QUESTION)
    fix = {"fix_note": "leave.md", "must_contain": "5 days", "agent": agent.row.pk, "nightly": "on"}
    assert signed_in(owner).post(console_path(group), {"do": "resolve", **fix}).status_code == 302
    return group


@pytest.fixture
def proved(fixed, notes):
    """Its check has passed once, so a failure reopens it."""
    tonight(notes, "behaviour")
    return fixed
