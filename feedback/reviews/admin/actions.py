"""What an owner can do to a rejection."""

from typing import ClassVar

from django import forms

from feedback.reviews import rejections, transitions
from feedback.reviews.models import Rejection
from kebivo.console.action_fields import NoteField
from kebivo.console.actions import Action, Decision, OpensNext

Status = Rejection.Status


class ReviewAction(Action):
    item: Rejection

    version = forms.IntegerField(
        required=False, error_messages={"invalid": "The version must be a whole number. Reload the page."}
    )
    """The version that the page showed. In bulk there is none."""
    note = NoteField()


class Move(ReviewAction):
    to: ClassVar[str]

    def clean(self) -> None:
        accepts_a_correction = self.item.needs_human_review and self.to == Status.RESOLVED
        if accepts_a_correction and self.cleaned_data.get("version") is None:
            raise forms.ValidationError("A correction is accepted on its own page, where you can see it.")

    def run(self) -> None:
        data = self.cleaned_data
        rejections.review(self.item, self.to, by=str(self.user), annotation=data["note"], version=data["version"])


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


class MarkReviewedAndOpenNext(OpensNext, MarkReviewed):
    label = "Mark reviewed and open the next"


class StartCorrection(Move):
    name = "correct"
    label = "Start a correction"
    done = "Asked for. Its progress shows here."
    to = Status.CORRECTING

    @staticmethod
    def is_offered(item: Rejection) -> bool:
        return _may_become(item, Status.CORRECTING)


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


REJECTION_ACTIONS = [
    AcceptCorrection,
    RejectCorrection,
    MarkReviewed,
    MarkReviewedAndOpenNext,
    StartCorrection,
    Dismiss,
    Reopen,
]
