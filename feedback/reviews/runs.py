from typing import Any
from uuid import UUID

from feedback.reviews.models import Pipeline, PipelineRun
from kebivo.core.ids import new_id
from kebivo.core.models import Project
from kebivo.lib.errors import Conflict


def find_pipeline(project: Project, name_or_id: str) -> Pipeline:
    if named := project.pipelines.filter(name=name_or_id.replace("\0", "")).first():
        return named
    try:
        return project.pipelines.get(pk=UUID(name_or_id))
    except ValueError as error:
        raise Pipeline.DoesNotExist from error


def record_run(pipeline: Pipeline, *, id: UUID | None = None, **content: Any) -> PipelineRun:
    """Recording the same run under its id again changes nothing, as LangGraph runs a node again when it resumes."""
    status = PipelineRun.Status.SUCCEEDED if "output" in content else PipelineRun.Status.RUNNING
    identity = {"project": pipeline.project, "run_id": id or new_id()}
    run, _ = PipelineRun.objects.get_or_create(**identity, defaults={"pipeline": pipeline, "status": status, **content})
    if run.pipeline != pipeline or any(getattr(run, name) != value for name, value in content.items()):
        raise Conflict("A run with this id has been recorded with other content.")
    return run
