"""Whether there is a judge, and what ops let it be sent. Pages ask this, so it imports none of the judge's code."""

from typing import TYPE_CHECKING

from django.conf import settings

if TYPE_CHECKING:
    from kebivo.core.llm.protocol import Use


def is_judge_set_up() -> bool:
    """That is enough for tests and evals with a rubric."""
    return bool(settings.LLM_URL and settings.LLM_MODEL)


def is_judge_on_for(use: "Use") -> bool:
    return is_judge_set_up() and settings.LLM_USES in (use, "all")
