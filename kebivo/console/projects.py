"""A project's name tells a reader nothing where there is only one."""

from kebivo.core.models import Project


def has_several_projects() -> bool:
    return Project.objects.all()[1:].exists()
