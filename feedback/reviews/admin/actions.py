"""What an owner can do to a rejection."""

from typing import ClassVar

from django import forms

from feedback.evals.proposals import propose_again
from feedback.reviews import rejections, transitions
from feedback.reviews.models import Proposal, Rejection
from kebivo.console.action_fields import NoteField
from kebivo.console.actions import Action, Decision, OpensNext
from kebivo.lib.errors import Conflict, Refusal

Status = Rejection.Status
ON_ITS_PAGE = "A correction is accepted on its own page, where you can see it."


class ReviewAction(Action):
    item: Rejection

    version = forms.IntegerField(
        required=False, error_messages={"invalid": "The version must be a whole number. Reload the page."}
    )
    """The version that the page showed. In bulk there is none."""
    note = NoteField()


class Move(ReviewAction):
    to: ClassVar[str]

    def run(self) -> None:
        data = self.cleaned_data
        rejections.record_review(
            self.item, self.to, by=str(self.user), annotation=data["note"], version=data["version"]
        )


def _may_become(rejection: Rejection, status: str) -> bool:
    return status in transitions.MOVES[rejection.status]


class AcceptCorrection(Move):
    name = "accept"
    label = "Accept the correction"
    done = "Accepted. The pipeline can go on."
    to = Status.RESOLVED

    @staticmethod
    def is_offered(item: Rejection) -> bool:
        return item.needs_human_review

    def clean(self) -> None:
        if self.cleaned_data.get("version") is None:
            raise forms.ValidationError(ON_ITS_PAGE)

    def run(self) -> None:
        if not self.item.needs_human_review:
            raise Conflict("No correction is waiting for review.")
        rejections.prepare_move(self.item, self.to)
        super().run()


class RejectCorrection(ReviewAction):
    name = "reject"
    label = "Reject it too"
    done = "Rejected. It carries on as a new record."

    @staticmethod
    def is_offered(item: Rejection) -> bool:
        return item.needs_human_review

    def clean_note(self) -> str:
        note: str = self.cleaned_data["note"]
        if not note:
            raise forms.ValidationError("Write what is still wrong first.")
        return note

    def run(self) -> None:
        data = self.cleaned_data
        rejections.reject_correction(self.item, by=str(self.user), why=data["note"], version=data["version"])


class MarkReviewed(Move, Decision):
    name = "reviewed"
    label = "Mark reviewed"
    done = "Marked as reviewed."
    to = Status.RESOLVED

    @staticmethod
    def is_offered(item: Rejection) -> bool:
        return _may_become(item, Status.RESOLVED) and not item.needs_human_review

    def run(self) -> None:
        rejections.lock(self.item, self.cleaned_data["version"])
        if self.item.needs_human_review:
            raise Refusal(ON_ITS_PAGE)
        super().run()


class MarkReviewedAndOpenNext(OpensNext, MarkReviewed):
    label = "Mark reviewed and open the next"


class StartCorrection(Move):
    name = "correct"
    label = "Start a correction"
    done = "Asked for. Its progress shows here."
    to = Status.CORRECTING

    @staticmethod
    def is_offered(item: Rejection) -> bool:
        return _may_become(item, Status.CORRECTING) and not rejections.why_no_correction(item)

    def run(self) -> None:
        if cause := rejections.why_no_correction(self.item):
            raise Conflict(f"No correction was started. {cause}")
        super().run()


class Dismiss(Move, Decision):
    name = "dismiss"
    label = "Dismiss"
    done = "Dismissed."
    to = Status.DISMISSED

    @staticmethod
    def is_offered(item: Rejection) -> bool:
        return _may_become(item, Status.DISMISSED)


class Reopen(Move, Decision):
    name = "reopen"
    label = "Reopen"
    done = "Reopened."
    to = Status.PENDING

    @staticmethod
    def is_offered(item: Rejection) -> bool:
        return item.status in (Status.RESOLVED, Status.DISMISSED)


class ProposeAgain(Action):
    name = "propose"
    label = "Suggest a check again"
    done = "It is back among the suggested checks."
    is_main = False

    @staticmethod
    def is_offered(item: Rejection) -> bool:
        return item.is_declined

    def run(self) -> None:
        if not Proposal.objects.visible_to(self.user).filter(pk=self.item.pk).exists():
            raise Refusal("Only the pipeline's own team decides on its output checks.")
        propose_again(self.item, by=str(self.user))


REJECTION_ACTIONS = [
    AcceptCorrection,
    RejectCorrection,
    MarkReviewed,
    MarkReviewedAndOpenNext,
    StartCorrection,
    Dismiss,
    Reopen,
    ProposeAgain,
]
