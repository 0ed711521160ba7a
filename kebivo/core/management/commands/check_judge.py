import sys
from typing import Any

from django.conf import settings

from kebivo.core.llm.budget import LARGEST_REQUEST
from kebivo.core.llm.judge import Spending
from kebivo.core.llm.standing import SENT, judges_host
from kebivo.core.llm.trial import try_judge
from kebivo.core.llm.uses import is_judge_set_up
from kebivo.core.llm.verdicts import JudgeRun
from kebivo.core.management.base import KebivoCommand
from kebivo.lib.errors import Refusal


class Command(KebivoCommand):
    help = (
        "Tries the LLM that judges, with made-up text, and stores nothing. "
        "Exits with 0 when all is well, 1 when a step fails, and 2 when no judge is set up."
    )
    needs_database = False
    failure_status = 2

    def handle(self, **options: Any) -> None:
        if not is_judge_set_up():
            raise Refusal("No judge is set up. Set KEBIVO_LLM_URL and KEBIVO_LLM_MODEL.")
        budget = settings.LLM_DAILY_TOKENS
        self.stdout.write(f"Model: {settings.LLM_MODEL} at {judges_host()}")
        self.stdout.write(f"May be sent (KEBIVO_LLM_USES={settings.LLM_USES}): {SENT[settings.LLM_USES]}")
        self.stdout.write(f"Budget: {budget:,} tokens a day" if budget else "Budget: no limit")
        has_failed = 0 < budget < LARGEST_REQUEST
        if has_failed:
            self.stdout.write(f"FAILED  KEBIVO_LLM_DAILY_TOKENS is less than one full request, {LARGEST_REQUEST:,}.")
        run, rubrics = JudgeRun(use="all", is_dry=True), Spending()
        run.sender.budget.share = 0
        for step in try_judge(run, rubrics):
            has_failed = has_failed or bool(step.fault)
            said = f"{step.title} ({step.seconds:.1f} s). {step.fault}".strip()
            self.stdout.write(f"FAILED  {said}" if step.fault else f"ok      {said}")
        if not run.sender.dialect.takes_schema:
            self.stdout.write("The server refuses a JSON schema, so only the prompt states the reply's shape.")
        self.stdout.write(f"This trial took {run.sender.budget.spent + sum(rubrics.tokens):,} tokens.")
        if has_failed:
            sys.exit(1)
