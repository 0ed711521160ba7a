from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from feedback.reviews.models import Eval, Gate, Pipeline
from kebivo.core.models import Destination, Project, Team
from kebivo.lib.validation import Several, Spec, as_name
from kebivo.site.setup_file.changes import Changes, Name, find, linked, named, refuse_repeats

HandlerName = Literal["human", "ai_correction", "ai_correction_with_human_review"]


class RunnerSpec(Spec):
    type: Literal["langgraph", "local"]
    url: str = ""
    api_key: str = ""
    assistant: str = Field("", max_length=200)
    graph: str = Field("", max_length=100)
    timeout: int = Field(1800, ge=1, le=86_400)


class GateSpec(Spec):
    gate_id: str = Field(min_length=1, max_length=255)
    feedback_handler: HandlerName | None = None
    reject_target: str | None = Field(None, max_length=255)
    node: str | None = Field(None, max_length=255)

    def apply(self, changes: Changes, pipeline: Pipeline) -> Gate:
        values = {key: value or "" for key, value in named(self, "feedback_handler", "reject_target", "node").items()}
        return changes.sync(Gate.objects.all(), {"pipeline": pipeline, "gate_id": self.gate_id}, values)


class EvalSpec(Spec):
    name: Name
    eval_type: Annotated[str, AfterValidator(as_name)]
    config: dict[str, Any]
    node_id: str | None = Field(None, max_length=255)

    def apply(self, changes: Changes, pipeline: Pipeline) -> Eval:
        from feedback.evals.checks import check_config

        # YAML reads `value: 30` as a number, where an eval looks for text.
        config = {key: str(value) if type(value) in (int, float) else value for key, value in self.config.items()}
        check_config(self.eval_type, config)
        values = {"eval_type": self.eval_type, "config": config}
        if "node_id" in self.model_fields_set:
            values["node_id"] = self.node_id or ""
        return changes.sync(Eval.objects.all(), {"pipeline": pipeline, "name": self.name}, values)


class PipelineSpec(Spec):
    name: Name
    project: Name
    team: Name | None = None
    to: Several[Name] = []
    default_feedback_handler: HandlerName = "human"
    runner: RunnerSpec | None = None
    gates: Several[GateSpec] = []
    evals: Several[EvalSpec] = []

    @property
    def identity(self) -> str:
        return f"{self.name} in {self.project}"

    def apply(self, changes: Changes) -> None:
        values = named(self, "default_feedback_handler") | linked(self, team=Team, to=Destination)
        if self.runner:
            values["runner_type"] = self.runner.type
            values |= named(self.runner, "url", "api_key", "assistant", "graph", "timeout")
        elif "runner" in self.model_fields_set:
            values["runner_type"] = ""
        identity = {"project": find(Project, self.project), "name": self.name}
        pipeline = changes.sync(Pipeline.objects.all(), identity, values, _check)
        refuse_repeats("gates", (gate.gate_id for gate in self.gates))
        refuse_repeats("evals", (each.name for each in self.evals))
        for key, children in named(self, "gates", "evals").items():
            changes.drop_others(
                getattr(pipeline, key).all(), keep=[child.apply(changes, pipeline) for child in children]
            )


def _check(pipeline: Pipeline) -> None:
    from feedback.reviews.runners import RUNNERS

    if pipeline.runner_type:
        RUNNERS[pipeline.runner_type].check(pipeline)
