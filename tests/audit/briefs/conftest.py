import pytest

from audit.briefs.links import brief_path
from feedback.gaps.models import Cause, GapWork
from feedback.gaps.models.work import WORK_FOR
from knowledge.index import Index
from knowledge.models import Passage, ProjectLink
from knowledge.search.chunking import cut_notes

NOTES = {
    "leave.md": '# Leave\n\n## Carry-over\n\nContractors may not carry over 5 days. Ask in {% channel "hr" %}.\n',
    "it/vpn.md": "# Secret VPN\n\nInstall the client from the software centre.\n",
}


@pytest.fixture
def notes(handbook, project, it):
    project.grouping, project.route_by_note = "exact", False
    project.save()
    ProjectLink.objects.create(project=project, knowledge_base=handbook.row)
    handbook.write(NOTES).set(owners={"it": it.pk}, edit_url="https://git.example.com/edit/{path}")
    Index(handbook.row, will_save=True).save()
    cut_notes(None)
    return handbook


@pytest.fixture
def gap(notes, report):
    """gap(question, path, cause, …) is one whose work lies in that note."""

    def placed(question="Can I carry over sick leave?", path="leave.md", cause=Cause.UNCOVERED, **fields):
        group, note = report(question, **fields), notes.row.notes.get(path=path)
        passage = Passage.objects.filter(cutting__digest=note.content_id).earliest("pk")
        place = {"note": note, "passage": passage, "heading": passage.heading, "line": passage.line}
        GapWork.objects.update_or_create(group=group, defaults={"kind": WORK_FOR[cause], "cause": cause, **place})
        return group

    return placed


@pytest.fixture
def brief(owner, signed_in):
    """brief(gap, …) is its Markdown, as downloaded."""

    def downloaded(*gaps, by=owner):
        reply = signed_in(by).get(brief_path([each.pk for each in gaps]) + "&download=1")
        assert reply["Content-Disposition"].endswith('.md"')
        return reply.content.decode()

    return downloaded
