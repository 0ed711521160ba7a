from collections.abc import Collection
from typing import Any, Self

from django.db import models
from django.db.models.functions import Coalesce
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver
from django.utils import timezone

from feedback.reviews.models.pipelines import Eval, Handler, Pipeline
from feedback.reviews.models.runs import PipelineRun
from kebivo.core.ids import new_id
from kebivo.core.models import Project, User
from kebivo.core.models.work_items import WorkItem, WorkQuerySet, is_awake
from kebivo.lib.text import one_line

HEAVY = ("rejected_output", "corrected_output", "eval_results", "draft")


class RejectionStatus(models.TextChoices):
    PENDING = "pending", "Waiting for a person"
    ROUTING = "routing", "Being routed"
    CORRECTING = "correcting", "Being corrected"
    ESCALATED = "escalated", "Escalated"
    RESOLVED = "resolved", "Resolved"
    DISMISSED = "dismissed", "Dismissed"


class RejectionQuerySet(WorkQuerySet["Rejection"]):
    def of_teams(self, team_ids: Collection[int]) -> Self:
        # As a test on each row, so that SQLite walks the inbox's index and stops at a page, and sorts nothing.
        owned = list(Pipeline.objects.filter(team__in=team_ids).values_list("pk", flat=True))
        rows = self.alias(whose=Coalesce("pipeline", "pipeline"))
        return rows.filter(models.Q(handed_to=None, whose__in=owned) | models.Q(handed_to__in=team_ids))

    def waiting(self) -> Self:
        return self.filter(is_awake(), needs_person=True)

    def untold(self, destination_ids: Collection[int]) -> Self:
        """The team's members have had mail, unless the pipeline names a destination in their place."""
        named = Pipeline.to.through.objects.filter(pipeline=models.OuterRef("pipeline"))
        went_elsewhere = models.Exists(named.filter(destination__team=None)) & models.Q(handed_to=None)
        came_here = models.Exists(named.filter(destination__in=destination_ids))
        return self.filter(models.Q(is_by_hand=True) | (went_elsewhere & ~came_here))

    def most_pressing(self, number: int) -> list["Rejection"]:
        return list(self.defer(*HEAVY).order_by("-created_at", "-id")[:number])

    def proposals(self) -> "RejectionQuerySet":
        """Dismissing a rejection drops its proposal, unless it only gave way to the rejection of its correction."""
        gave_way = models.Exists(Rejection.objects.filter(run=models.OuterRef("correction_run")))
        stands = ~models.Q(status=RejectionStatus.DISMISSED) | gave_way
        return self.filter(stands, eval_gap=True, published=None, is_declined=False)


class ProposalQuerySet(RejectionQuerySet):
    def visible_to(self, user: User) -> Self:
        """A proposal draws on the pipeline's other outputs and changes its evals, so a hand-over doesn't pass it on."""
        return super().visible_to(user).filter(pipeline__in=Pipeline.objects.visible_to(user))


class Rejection(WorkItem):
    """A reviewer's no to one output, and what came of it."""

    Status = RejectionStatus

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    project = models.ForeignKey(Project, models.PROTECT, related_name="rejections", db_index=False)
    pipeline = models.ForeignKey(Pipeline, models.PROTECT, related_name="rejections", db_index=False)
    run = models.ForeignKey(PipelineRun, models.PROTECT, related_name="rejections")
    gate_id = models.CharField("gate", max_length=255)
    producing_node_id = models.CharField("node", max_length=255)
    producing_agent_id = models.CharField(max_length=255, blank=True)
    rejected_by = models.CharField(max_length=255, blank=True)
    rejection_reason = models.TextField("reason")
    rejected_output = models.JSONField()
    status = models.CharField(max_length=20, choices=RejectionStatus, default=RejectionStatus.PENDING)
    handler = models.CharField("goes to", max_length=40, choices=Handler)
    reject_target = models.CharField(max_length=255, blank=True)
    annotation = models.TextField(blank=True)
    cause = models.TextField(blank=True)
    """Why it is escalated."""
    version = models.PositiveIntegerField(default=0)
    """Counts its moves, so that a decision made on an outdated page is refused."""
    created_at = models.DateTimeField("rejected", default=timezone.now)

    correction_run = models.ForeignKey(PipelineRun, models.PROTECT, null=True, related_name="+")
    corrected_output = models.JSONField(null=True)
    needs_human_review = models.BooleanField(default=False)
    correction_accepted = models.BooleanField(default=False)
    needs_person = models.BooleanField(default=True)
    """Follows from the status and `needs_human_review`. It is stored so that the inbox can use an index."""

    needs_detection = models.BooleanField(default=True)
    detect_after = models.DateTimeField(null=True)
    """When to try again, after an eval could not run."""
    failed_detections = models.PositiveIntegerField(default=0)
    eval_gap = models.BooleanField(null=True)
    eval_results = models.JSONField(default=list)
    draft = models.JSONField(null=True)
    published = models.OneToOneField(Eval, models.SET_NULL, null=True, related_name="origin")
    is_declined = models.BooleanField(default=False)
    """A person wants no eval for it."""

    UNDOABLE = (*WorkItem.UNDOABLE, "status", "cause", "needs_human_review", "correction_accepted", "correction_run_id")

    objects = RejectionQuerySet.as_manager()

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(status__in=RejectionStatus.values), name="known_rejection_status"
            ),
            models.CheckConstraint(
                condition=~models.Q(status="correcting") | models.Q(correction_run__isnull=False),
                name="correcting_has_a_run",
            ),
        ]
        indexes = [
            models.Index(fields=["project", "-created_at", "-id"], name="rejections_of_project"),
            models.Index(fields=["pipeline", "status"], name="rejections_of_pipeline"),
            models.Index(
                fields=["-created_at", "-id", "pipeline", "needs_person", "handed_to", "snoozed_until"],
                condition=models.Q(needs_person=True),
                name="rejections_inbox",
            ),
            models.Index(fields=["id"], condition=models.Q(needs_detection=True), name="rejections_to_detect"),
        ]

    def __str__(self) -> str:
        return one_line(self.rejection_reason, 80)

    def save(self, *args: Any, **kwargs: Any) -> None:
        did_need = self.needs_person
        self.needs_person = self.status in ("pending", "escalated") or self.needs_human_review
        was_waiting = did_need and self.waiting_since is not None  # a new row needs a person by default
        if self.needs_person and not was_waiting:
            self.waiting_since, self.snoozed_until = timezone.now(), None
        super().save(*args, **kwargs)

    @property
    def is_waiting(self) -> bool:
        return self.needs_person and not self.is_snoozed

    @property
    def pressure(self) -> tuple[float, str]:
        if self.needs_human_review:
            return 80, "A correction to review"
        score = 86 if self.status == RejectionStatus.ESCALATED else 72
        return score, self.get_status_display()

    def log(self, what: str, *, by: User | None, text: str = "") -> None:
        self.history.create(status=self.status, what=what[:100], actor=str(by or ""), text=text)

    def team_ids(self) -> list[int]:
        team_id = self.handed_to_id or self.pipeline.team_id
        return [team_id] if team_id else []

    def set_teams(self, team_ids: list[int]) -> None:
        """`handed_to` says it all."""

    def state(self) -> dict[str, Any]:
        is_running = bool(self.correction_run_id) and self.corrections.exclude(due_at=None).exists()
        return super().state() | {"is_running": is_running}

    def put_back(self, state: dict[str, Any]) -> None:
        # Both import this module.
        from feedback.reviews.notices import tell
        from feedback.reviews.rejections import check_undo

        check_undo(self, state)
        was_accepted = self.correction_accepted
        self.version += 1
        super().put_back(state)
        if self.correction_accepted and not was_accepted:
            tell(self, "correction_ready")  # the first notice may have been withdrawn


class Proposal(Rejection):
    """A rejection that no eval caught, seen as the eval to publish."""

    objects = ProposalQuerySet.as_manager()  # type: ignore[misc]

    class Meta:
        proxy = True
        verbose_name = "suggested check"


class RejectionChange(models.Model):
    rejection = models.ForeignKey(Rejection, models.CASCADE, related_name="history")
    status = models.CharField(max_length=20, choices=RejectionStatus)
    what = models.CharField(max_length=100)
    actor = models.CharField(max_length=300, blank=True)
    """A person's or a token's name. Empty when it was Kebivo."""
    text = models.TextField(blank=True)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["at", "id"]

    def __str__(self) -> str:
        return self.what


@receiver([post_save, post_delete], sender=Eval)
def _detect_again(instance: Eval, raw: bool = False, **kwargs: Any) -> None:
    """A signal, since the set-up file deletes evals in bulk. What an eval said holds only while it stays as it was."""
    if raw:
        return
    due = {"needs_detection": True, "detect_after": None, "failed_detections": 0}
    rejections = Rejection.objects.filter(pipeline=instance.pipeline_id)
    if not kwargs.get("created"):
        checked = rejections.filter(eval_results__icontains=str(instance.pk))
        checked.filter(eval_gap=False).update(eval_gap=None, eval_results=[], **due)
        checked.update(**due)
    rejections.filter(models.Q(eval_gap=True) | models.Q(needs_detection=True)).update(**due)
