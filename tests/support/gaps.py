import pytest

from feedback.gaps.grouping.reports import group_pending
from feedback.gaps.models import Report
from kebivo.core.models import Destination


@pytest.fixture
def report(project):
    """report(question, …) stores a report, lets the worker's job handle it, and returns its group."""

    def handled(question="Can I carry leave over?", *, project=project, **fields):
        stored = Report.objects.create(project=project, question=question, **fields)
        group_pending()
        return Report.objects.get(pk=stored.pk).group

    return handled


@pytest.fixture
def hr_mail(project):
    """The project's fallback destination."""
    destination = Destination.objects.create(name="hr-mail", type="email", to=["hr@example.com"])
    project.fallback_to.add(destination)
    return destination
