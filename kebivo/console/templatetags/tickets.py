"""Replaces Django's `{% csrf_token %}` in every template, the theme's too, so that no form can lack its ticket."""

import secrets

from django import template
from django.template.defaulttags import CsrfTokenNode
from django.utils.html import format_html
from django.utils.safestring import SafeString

TICKET = "_ticket"
"""The field by which `kebivo.console.sending_once` tells a second send of a form from a new one."""

register = template.Library()


@register.simple_tag(takes_context=True)
def csrf_token(context: template.Context) -> SafeString:
    ticket = secrets.token_urlsafe(24)
    return format_html('{}<input type="hidden" name="{}" value="{}">', CsrfTokenNode().render(context), TICKET, ticket)
