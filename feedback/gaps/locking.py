"""The lock that every change to a project's gaps or topics takes first."""

from uuid import UUID

from kebivo.core.models import Project


def lock_project(project_id: UUID) -> Project:
    """One change to a project's groups at a time. The lock is the weak kind, so intake goes on beside it."""
    return Project.objects.select_for_update(no_key=True).get(pk=project_id)
