"""A status as a coloured label."""

from django.utils.html import format_html
from django.utils.safestring import SafeString

TONES = {
    "bad": ("failed", "escalated", "red", "error", "unexplained", "correct"),
    "warn": ("open", "pending", "amber", "new", "unproved", "write"),
    "good": ("resolved", "sent", "green", "passed", "fixed", "succeeded"),
    "busy": ("in_progress", "correcting", "routing", "running", "missed"),
}


def badge(label: str, state: str = "") -> SafeString:
    tone = next((tone for tone, states in TONES.items() if state in states), "plain")
    return format_html('<span class="k-badge k-{}">{}</span>', tone, label)
