"""Makes every form of the console safe to send twice.

Each showing of a form carries a random ticket. The first send of a ticket with given fields inserts a row, and so
wins any race. A second waits for the first's reply and gets a copy. Nothing is kept of a send that was refused.

A reply may hold a secret. The copy is encrypted with a key that needs the ticket, which only the browser has. It is
given out for half a minute, or until the person sends something else.
"""

import base64
import json
import time
from collections.abc import Callable
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from django.contrib import messages
from django.contrib.messages.storage.base import Message
from django.contrib.messages.storage.cookie import MessageDecoder, MessageEncoder
from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.template.response import SimpleTemplateResponse
from django.utils import timezone

from kebivo.console.access import person
from kebivo.console.models import SentForm
from kebivo.console.templatetags.tickets import TICKET
from kebivo.core.secrets import keyed_digest

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

REPLY_KEPT_FOR = timedelta(seconds=30)
SEND_KEPT_FOR = timedelta(days=1)
SECONDS_TO_WAIT = 20.0
"""Longer than a mail server or a webhook is waited for."""
ALREADY_SENT = "You had sent this already, so nothing more was done."
NOT_SHOWN_AGAIN = "A secret or link that it showed you can't be shown again."
STILL_AT_WORK = "You had sent this already, and it hasn't finished. Look again in a minute before you send it anew."


def answer_once(request: HttpRequest, view: Callable[[], Any]) -> Any:
    """What `view` returns, or a copy of what it returned for the same send."""
    if request.method != "POST" or not request.POST.get(TICKET):
        return view()
    key = keyed_digest("sent-form", _contents(request))
    deadline = time.monotonic() + SECONDS_TO_WAIT
    while True:
        earlier = SentForm.objects.filter(key=key).first()
        if earlier is None and _claim(key, request):
            return _answer_first(key, request, view)
        if earlier is not None and earlier.answered_at:
            return _answer_again(earlier, request)
        if time.monotonic() >= deadline:
            messages.warning(request, STILL_AT_WORK)
            return redirect("admin:index")
        time.sleep(0.05)


def drop_old_sends() -> None:
    now = timezone.now()
    SentForm.objects.filter(sent_at__lt=now - SEND_KEPT_FOR).delete()
    SentForm.objects.filter(answered_at__lt=now - REPLY_KEPT_FOR).exclude(reply="").update(reply="")


def _contents(request: HttpRequest) -> str:
    fields = sorted(pair for pair in request.POST.lists() if pair[0] != "csrfmiddlewaretoken")
    files = [[file.name, file.size] for _, sent in request.FILES.lists() for file in sent]
    return json.dumps([person(request).pk, request.get_full_path(), fields, *files])


def _cipher(request: HttpRequest) -> "Fernet":
    from cryptography.fernet import Fernet

    return Fernet(base64.urlsafe_b64encode(bytes.fromhex(keyed_digest("sent-form-reply", _contents(request)))))


def _claim(key: str, request: HttpRequest) -> bool:
    sender = person(request).pk
    try:
        with transaction.atomic():
            SentForm.objects.create(key=key, sender=sender)
    except IntegrityError:
        return False
    # They have moved on, and this send may make an earlier "Resolved" untrue.
    SentForm.objects.filter(sender=sender).exclude(reply="").update(reply="")
    return True


def _answer_first(key: str, request: HttpRequest, view: Callable[[], Any]) -> Any:
    row = SentForm.objects.filter(key=key)
    try:
        response = view()
    except Exception:
        row.delete()
        raise
    if not _ends_the_form(response):
        row.delete()
        return response
    reply: dict[str, Any]
    if isinstance(response, SimpleTemplateResponse):
        reply = {"page": response.render().text}
    else:
        reply = {"messages": _waiting_messages(request)}
    sealed = _cipher(request).encrypt(json.dumps(reply, cls=MessageEncoder).encode()).decode()
    row.update(answered_at=timezone.now(), location=response.get("Location", ""), reply=sealed)
    return response


def _ends_the_form(response: Any) -> bool:
    """A change ends in a redirect, unless it shows a secret or closes a pop-up. Any other page changed nothing."""
    if isinstance(response, SimpleTemplateResponse):
        context = response.context_data or {}
        return "secrets" in context or "popup_response_data" in context
    return isinstance(response, HttpResponseRedirect)


def _answer_again(earlier: SentForm, request: HttpRequest) -> HttpResponse:
    is_recent = earlier.answered_at is not None and timezone.now() - earlier.answered_at <= REPLY_KEPT_FOR
    if not (is_recent and earlier.reply):
        messages.info(request, ALREADY_SENT if earlier.location else f"{ALREADY_SENT} {NOT_SHOWN_AGAIN}")
        return redirect(earlier.location or "admin:index")
    reply = json.loads(_cipher(request).decrypt(earlier.reply).decode(), cls=MessageDecoder)
    if "page" in reply:
        return HttpResponse(reply["page"])
    # A browser that dropped the first reply may still have taken its cookie, which holds the messages.
    waiting = _waiting_messages(request)
    for message in reply["messages"]:
        if message not in waiting:
            messages.add_message(request, message.level, message.message, message.extra_tags or "")
    return HttpResponseRedirect(earlier.location)


def _waiting_messages(request: HttpRequest) -> list[Message]:
    storage: Any = messages.get_messages(request)
    waiting = list(storage)
    storage.used = False  # or reading them would count as showing them
    return waiting
