"""The questions that were picked for owners to mark, each with a masked copy of its turns."""

from datetime import date, timedelta
from typing import Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from audit.models.answer_rate import CountedQuestion
from audit.quality.outcomes import week_of
from kebivo.core.blanking import REMOVED
from kebivo.core.models import User


class SpotSample(models.Model):
    """The draw from one team's questions of one week: all those whose lot is below `cutoff`."""

    SIZE = 10
    WEEKS = 8
    """How many whole weeks back questions are picked, offered and pooled."""

    week = models.DateField()
    drawn_for = models.BigIntegerField()
    """The team's id, or 0. It gives no sight, and stays when the team goes, since the weights follow from the draw."""
    questions = models.PositiveIntegerField(default=0)
    """How many it was drawn from."""
    cutoff = models.BigIntegerField(null=True)
    """The lowest lot that was left out."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["week", "drawn_for"], name="one_sample_per_team_and_week")]

    def __str__(self) -> str:
        return f"Week from {self.week}"

    @staticmethod
    def this_week() -> date:
        return week_of(timezone.now())

    @classmethod
    def first_week(cls) -> date:
        return cls.this_week() - timedelta(weeks=cls.WEEKS)


class SpotCheckQuerySet(models.QuerySet["SpotCheck"]):
    def visible_to(self, user: User) -> Self:
        """None before its week is over, as until then a later question may take its place."""
        drawn = self.filter(sample__week__lt=SpotSample.this_week())
        # With a join, SQLite walks all of the team's questions to find these few.
        own = CountedQuestion.objects.filter(pk=models.OuterRef("question"), team__in=user.teams.all())
        return drawn if user.is_superuser else drawn.filter(models.Exists(own))

    def recent(self) -> Self:
        first, present = SpotSample.first_week(), SpotSample.this_week()
        return self.filter(is_drawn=True, sample__week__gte=first, sample__week__lt=present)

    def with_text(self) -> Self:
        return self.filter(turns__isnull=False)

    def waiting(self) -> Self:
        return self.recent().with_text().filter(mark="", question__project__spot_checks=True)

    def remove_text(self) -> None:
        self.with_text().update(turns=None, user_reference="", passages=None)


class SpotCheck(models.Model):
    """Every question has one for the moment until its team is known. Then it joins that team's sample, or goes."""

    class Mark(models.TextChoices):
        RIGHT = "right", "Right"
        WRONG = "wrong", "Wrong"
        NO_ANSWER = "no_answer", "No answer"
        UNSURE = "unsure", "I can't tell"

    FAILED = (Mark.WRONG, Mark.NO_ANSWER)

    question = models.OneToOneField(CountedQuestion, models.CASCADE, related_name="+")
    lot = models.BigIntegerField()
    sample = models.ForeignKey(SpotSample, models.PROTECT, null=True, related_name="checks")
    is_drawn = models.BooleanField(default=False)
    """One that a latecomer pushed out is kept only if it has been marked."""

    turns = models.JSONField(null=True)
    """The `role` and `text` of each, ending with the question and its reply. None once they have been removed."""
    user_reference = models.CharField(max_length=256, blank=True)
    """Never shown. A gap that is made from it needs it, for erasure."""
    miss_keys = models.JSONField(default=list)
    """Those under which Kebivo may file it as a miss, the likeliest first."""
    passages = models.JSONField(null=True)
    """What the notes say. None until they have been searched."""
    search_at = models.DateTimeField(default=timezone.now)

    mark = models.CharField(max_length=10, choices=Mark, blank=True)
    marked_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+", db_index=False)
    marked_at = models.DateTimeField(null=True)

    objects = SpotCheckQuerySet.as_manager()

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(sample__isnull=False) | Q(is_drawn=False, mark=""), name="spot_check_is_drawn_first"
            )
        ]

    def __str__(self) -> str:
        return f"Spot check {self.pk}"

    @property
    def week(self) -> date:
        return week_of(self.question.asked_at)

    @property
    def has_text(self) -> bool:
        return self.turns is not None

    @property
    def asked(self) -> str:
        """A follow-up comes after the questions that give it sense."""
        from audit.conversations.unanswered.misses import FOLLOWED_BY

        return FOLLOWED_BY.join(turn["text"] for turn in self.turns or () if turn["role"] == "user") or REMOVED

    @property
    def reply(self) -> str:
        return str(self.turns[-1]["text"]) if self.turns else ""
