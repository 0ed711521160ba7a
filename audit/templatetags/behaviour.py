from django import template

register = template.Library()


@register.filter
def in_words(failure: str) -> str:
    from audit.checks.behaviour.wording import failure_in_words  # Django imports every filter's module at start-up

    return failure_in_words(failure)
