from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from unfold.widgets import UnfoldAdminSelectWidget

from kebivo.console.access import person, posted
from kebivo.core.models import User


class OwnSettingsForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ["mail"]  # not the name: a note's `owner` field can name a person, and so decides who sees it
        widgets = {"mail": UnfoldAdminSelectWidget}


def own_settings(request: HttpRequest) -> HttpResponse:
    # A copy, since a form writes to its instance even when it is invalid.
    user = User.objects.get(pk=person(request).pk)
    form = OwnSettingsForm(posted(request), instance=user)
    if form.is_valid():
        User.objects.filter(pk=user.pk).update(**form.cleaned_data)
        messages.success(request, "Saved.")
        return redirect("admin:me")
    context = {"title": "My settings", "form": form, "has_mail": settings.EMAIL_HOST, "days": settings.OVERDUE_DAYS}
    return render(request, "site/own_settings.html", {**admin.site.each_context(request), **context})
