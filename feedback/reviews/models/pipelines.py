from typing import ClassVar

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from feedback.reviews import transitions
from kebivo.core.ids import new_id
from kebivo.core.models import Destination, Project, Team, User
from kebivo.core.models.people import TeamOwned
from kebivo.core.secrets import SecretField


class Handler(models.TextChoices):
    HUMAN = transitions.HUMAN, "A person"
    AI = transitions.AI, "A correction run"
    AI_WITH_REVIEW = transitions.AI_WITH_REVIEW, "A correction run, then a person"


class PipelineQuerySet(TeamOwned["Pipeline"]):
    pass


class Pipeline(models.Model):
    """A LangGraph pipeline whose output people review. It runs elsewhere; this says what follows a rejection."""

    class Runner(models.TextChoices):
        SERVER = "langgraph", "A LangGraph Server"
        LOCAL = "local", "A graph in Kebivo's worker"

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    project = models.ForeignKey(Project, models.PROTECT, related_name="pipelines", db_index=False)
    name = models.CharField(max_length=100)
    team = models.ForeignKey(Team, models.SET_NULL, null=True, blank=True, related_name="+")
    to = models.ManyToManyField(
        Destination,
        blank=True,
        related_name="+",
        verbose_name="destinations",
        help_text="With none, the team's members get mail.",
    )
    default_feedback_handler = models.CharField(
        "rejections go to", max_length=40, choices=Handler, default=Handler.HUMAN
    )
    runner_type = models.CharField("corrections run on", max_length=20, choices=Runner, blank=True)
    url = SecretField(blank=True)
    api_key = SecretField(blank=True)
    assistant = models.CharField(max_length=200, blank=True)
    graph = models.CharField(max_length=100, blank=True, help_text="A name that ops have listed in KEBIVO_GRAPHS.")
    timeout = models.PositiveIntegerField(
        default=1800,
        validators=[MinValueValidator(1), MaxValueValidator(86_400)],
        help_text="Seconds that a correction may take.",
    )

    SECRETS_BELONG_TO: ClassVar[dict[str, str]] = {"api_key": "url"}

    objects = PipelineQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_pipeline_per_name")]

    def __str__(self) -> str:
        return self.name


class Gate(models.Model):
    pipeline = models.ForeignKey(Pipeline, models.CASCADE, related_name="gates", db_index=False)
    gate_id = models.CharField("name", max_length=255)
    feedback_handler = models.CharField("its rejections go to", max_length=40, choices=Handler, blank=True)
    reject_target = models.CharField("node to go back to", max_length=255, blank=True)
    node = models.CharField(
        "node at which it waits", max_length=255, blank=True, help_text="Only if that isn't the gate's own name."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["pipeline", "gate_id"], name="one_gate_per_name")]

    def __str__(self) -> str:
        return self.gate_id


class EvalQuerySet(models.QuerySet["Eval"]):
    def visible_to(self, user: User) -> "EvalQuerySet":
        return self if user.is_superuser else self.filter(pipeline__team__members=user)


class Eval(models.Model):
    """A check on a pipeline's output."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    pipeline = models.ForeignKey(Pipeline, models.CASCADE, related_name="evals", db_index=False)
    name = models.CharField(max_length=100)
    eval_type = models.CharField("check", max_length=20)
    config = models.JSONField(default=dict)
    node_id = models.CharField("only for the node", max_length=255, blank=True)
    is_active = models.BooleanField("live", default=True)

    objects = EvalQuerySet.as_manager()

    class Meta:
        verbose_name = "output check"
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["pipeline", "name"], name="one_eval_per_name")]

    def __str__(self) -> str:
        return self.name
