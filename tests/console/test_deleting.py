import pytest

from audit.models import Exemption, Finding, MessageRule
from feedback.gaps.models import GapGroup
from feedback.reviews.models import Rejection
from kebivo.core.items.working import claim_item, hand_over
from kebivo.core.links import console_path
from kebivo.core.models import Agent, Delivery, Project, Team, Token
from kebivo.core.notifications.outbox import mailbox_of
from kebivo.core.teams import holdings
from kebivo.core.tokens import create_token
from tests.support.forms import forms_on


@pytest.fixture
def legal(db):
    return Team.objects.create(name="legal")


@pytest.fixture
def delete(signed_in, administrator):
    def deleted(item, **fields):
        url = console_path(item).replace("/change/", "/delete/")
        return signed_in(administrator).post(url, {"post": "yes", **fields}, follow=True).text

    return deleted


def test_the_successor_takes_over_all_that_a_team_had(
    delete, hr, it, legal, owner, project, report, reject, pipeline, handbook
):
    own, shared, rejection = report("Own"), report("Shared"), reject()
    shared.teams.add(legal)
    claim_item(own, by=owner)
    handbook.set(owners={"people": hr.pk, "laptops": it.pk}).write({"people/a.md": "[[gone]]"}).audit()
    rule = project.rules.create(name="people", tags=["x"], team=hr)
    rule.to.add(mailbox_of(hr))
    project.fallback_to.add(mailbox_of(hr), mailbox_of(legal))
    rows = [
        Agent.objects.create(name="helper", team=hr),
        MessageRule.objects.create(name="words", text="x", team=hr),
        Exemption.objects.create(code="server_path", value="/srv/x", team=hr),
        *(rule, pipeline, handbook.row, *handbook.row.notes.all(), *Finding.objects.all()),
    ]

    assert "legal has taken over" in delete(hr, successor=legal.pk)

    for row in rows:
        row.refresh_from_db()
        assert row.team == legal, row
    assert own.team_ids() == shared.team_ids() == Rejection.objects.get(pk=rejection.pk).team_ids() == [legal.pk]
    assert handbook.row.owners == {"people": legal.pk, "laptops": it.pk}
    assert Project.objects.get().fallback_team == legal
    assert list(rule.to.all()) == list(project.fallback_to.all()) == [mailbox_of(legal)]
    assert GapGroup.objects.get(pk=own.pk).assignee is None
    assert [str(change) for change in own.history.all()][-2:] == ["Taken over by legal", "Unassigned"]
    assert not owner.teams.exists()


def test_what_a_team_was_handed_does_not_go_back(delete, it, legal, owner, reject):
    hand_over(reject(), it, by=owner)

    delete(it, successor=legal.pk)

    assert Rejection.objects.get().handed_to == legal
    assert not Rejection.objects.visible_to(owner).exists()


def test_undo_does_not_give_an_item_to_a_deleted_team(delete, signed_in, administrator, hr, it, legal, report):
    group, client = report(), signed_in(administrator)
    reply = client.post(console_path(group), {"do": "hand", "team": it.pk}, follow=True)
    undo = next(form for form in forms_on(reply) if "/undo/" in form.url)

    delete(hr, successor=legal.pk)
    client.post(undo.url, undo.fields)

    assert group.team_ids() == [it.pk]


def test_a_team_that_has_something_is_not_deleted_without_a_successor(delete, hr, it, report):
    report()

    page = delete(hr)

    assert "Choose the team that takes over from hr." in page
    assert "<li>1 gap</li>" in page
    assert "Choose a team from the list." in delete(hr, successor=hr.pk)
    assert Team.objects.filter(pk=hr.pk).exists()


def test_the_page_names_no_inner_record_and_no_whole_knowledge_base(delete, hr, it, owner, project, report, handbook):
    project.fallback_to.add(mailbox_of(hr))
    report()

    page = delete(hr)

    assert "<li>What it owns or is mailed in 1 knowledge base</li>" in page
    assert page.count("News of the gaps that were sent to it") == 1
    assert "listener" not in page
    assert "routed question" not in page


def test_the_only_team_is_told_to_add_another(delete, hr, project):
    assert "There is no other team" in delete(hr)


def test_a_team_that_was_only_mailed_can_be_deleted(delete, it, outsider):
    mailbox_of(it).deliveries.create(key="k", subject="s", text="t", payload={}, status="sent")
    assert holdings(it) == {}

    assert "it is deleted." in delete(it)
    assert not Delivery.objects.exists()


def test_mail_that_waits_goes_to_the_successor(delete, hr, legal, project):
    for status in ("sent", "pending"):
        mailbox_of(hr).deliveries.create(key=status, subject="s", text="t", payload={}, status=status)

    delete(hr, successor=legal.pk)

    assert list(Delivery.objects.values_list("key", "destination__team")) == [("pending", legal.pk)]


def test_an_owner_cannot_delete_a_team(signed_in, owner, it):
    assert signed_in(owner).post(f"/admin/core/team/{it.pk}/delete/", {"post": "yes"}).status_code == 403


def test_a_project_is_deleted_with_its_tokens(delete, project):
    create_token(project, scopes=["gaps:read"])

    delete(project)

    assert not Project.objects.exists()
    assert not Token.objects.exists()


def test_a_project_with_work_in_it_says_why_it_stays(delete, project, report):
    report()

    page = delete(project)

    assert "<li>1 gap</li>" in page
    assert "untick <strong>Enabled</strong>" in page
    assert Project.objects.exists()


def test_a_disabled_projects_token_does_not_show_as_working(signed_in, administrator, project):
    token, _ = create_token(project, scopes=["gaps:read"])
    Project.objects.update(is_active=False)

    for url in ("/admin/core/token/", console_path(token)):
        page = signed_in(administrator).get(url).text
        assert "Refused: its project is disabled" in page
        assert "Works" not in page
