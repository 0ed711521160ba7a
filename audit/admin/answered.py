"""“4 of 8 are now answered”: its page, and the cards on Home and on a note's page that lead there."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from audit.admin.resolving_together import ResolveTogether
from audit.fixes.edits import limits
from audit.fixes.edits.offers import Offer, offer_of_note, offers_to
from audit.fixes.edits.queue import check_again
from audit.models import Recheck
from feedback.gaps.admin.actions import Resolve
from feedback.gaps.models import GapGroup
from kebivo.console.access import may_act, person, posted
from kebivo.console.bulk import say_done
from kebivo.console.drafts import keep_draft, restore_draft
from kebivo.console.panels import HOME, Panel, register_panel
from kebivo.core.items.undo import Recorder
from kebivo.core.models import User
from kebivo.lib.errors import Refusal
from kebivo.lib.text import count
from knowledge.models import Note

ON_HOME, ON_A_NOTE = 3, 5
TITLE = "After notes were edited"


def answered_page(request: HttpRequest) -> HttpResponse:
    """With no edit named, it lists them all."""
    if "edit" not in request.GET:
        return _page(request, "audit/edits.html", {"title": TITLE, "offers": _open_offers(person(request))})
    if (offer := _offer_in(request)) is None:  # the same for another team's edit as for one that has gone
        messages.info(request, "None of your open gaps is waiting on that edit now.")
        return redirect("admin:answered")
    form, status = ResolveTogether(posted(request), offer, person(request)), 200
    if form.is_bound:
        try:
            return _press(request, offer, form)
        except Refusal as refusal:
            messages.error(request, str(refusal))
            status = 422
    elif not offer.is_busy:
        restore_draft(request, offer.edit, [form])
    shows_form = may_act(request) and (form.is_bound or not offer.is_busy)
    context = {"title": TITLE, "offer": offer, "form": form, "may_act": shows_form, "limits": limits}
    return _page(request, "audit/answered.html", context, status=status)


def _page(request: HttpRequest, template: str, context: dict[str, Any], *, status: int = 200) -> HttpResponse:
    shared = {**admin.site.each_context(request), "opts": GapGroup._meta}
    return TemplateResponse(request, template, shared | context, status=status)


def _open_offers(user: User) -> list[Offer]:
    return [offer for offer in offers_to(user, Recheck.objects.all()) if offer.rows or offer.left]


def _offer_in(request: HttpRequest) -> Offer | None:
    try:
        pk = forms.IntegerField(min_value=1, max_value=2**63 - 1).clean(request.GET["edit"])
    except forms.ValidationError:
        raise Http404 from None
    return next(iter(offers_to(person(request), Recheck.objects.filter(edit=pk))), None)


def _press(request: HttpRequest, offer: Offer, form: ResolveTogether) -> HttpResponse:
    button = request.POST.get("do")
    if button == "resolve":
        recorder = Recorder()
        done, refusals = form.run(recorder)
        if done:
            say_done(request, f"Resolved {count(done, 'gap')}. Any that is asked again reopens.", Resolve, recorder)
        for refusal in refusals:
            messages.warning(request, refusal)
    elif button in ("again", "rest"):
        if not (number := check_again(offer.left if button == "rest" else offer.worth_repeating)):
            raise Refusal("There is nothing to check now.")
        keep_draft(request, offer.edit, form.typed())
        messages.success(request, f"{count(number, 'gap')} will be checked in a moment.")
    else:
        raise Refusal("That is not something this page can do.")
    return redirect(offer.path)


@register_panel(HOME)
class EditsPanel(Panel):
    """It comes first while there are gaps to resolve, and otherwise after the work and the lights."""

    template = "audit/edits_card.html"
    order = 12

    def context(self) -> dict[str, Any] | None:
        offers = _open_offers(self.user)
        news = [offer for offer in offers if offer.is_news][:ON_HOME]
        if any(offer.good for offer in news):
            self.is_first, news = True, [offer for offer in news if offer.good]
        return {"title": TITLE, "offers": news, "more": len(offers) - len(news)} if news else None


@register_panel(Note)
class EditOfNotePanel(Panel):
    template = "audit/edit_of_note.html"
    order = 5

    def context(self) -> dict[str, Any] | None:
        offer = offer_of_note(self.item, self.user)
        return (
            {"offer": offer, "answered": offer.rows[: min(offer.good, ON_A_NOTE)]}
            if offer and (offer.rows or offer.left)
            else None
        )
