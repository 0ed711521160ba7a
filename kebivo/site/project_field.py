from typing import Any

from django import forms

from kebivo.console.action_fields import STYLE
from kebivo.core.models import Project


def project_field() -> "forms.ModelChoiceField[Any]":
    """Where there are several, none is chosen beforehand, since what goes into a project can't be moved."""
    projects = Project.objects.filter(is_active=True)
    empty_label = None if projects.count() == 1 else "Choose a project"
    return forms.ModelChoiceField(projects, label="Project", empty_label=empty_label, widget=forms.Select(STYLE))
