"""What a reply must not contain."""

from audit.activity import Activity
from audit.context import Audit
from audit.grading import Grading
from audit.models import MessageRule
from audit.results import Flag, Result
from kebivo.core.replies.reply import RULES

MESSAGES = {
    "server_path": "The reply shows a path on the server: {}",
    "personal_data": "The reply gives someone's {what}: {}",
    "model_name": "The reply says which model is answering: {}",
    "uncited_number": "The reply gives a figure and no source: {}",
}


def run(audit: Audit) -> Result:
    activity = Activity(audit, "rules")
    if not activity.is_set_up:
        return Result(skipped="no transcripts set up")
    grading = Grading(audit, activity)
    own_rules = list(MessageRule.objects.filter(is_active=True)) if audit.knowledge_base.pk else []
    for event in activity.events():
        if (reply := grading.reply_in(event)) is None:
            continue
        for code, find in RULES.items():
            spans = find(reply)
            if spans and code == "uncited_number":  # a metric's value is drift's to flag
                claimed = {claim.figure.start for claim in grading.claims_in(reply)[1]}
                spans = [span for span in spans if span.start not in claimed]
            if spans:
                grading.flag(code, event, spans, MESSAGES[code])
        for rule in own_rules:
            if rule.team_id in (None, audit.team_of(event.agent)) and (spans := rule.find(reply.text)):
                grading.flag(
                    "custom_rule", event, spans, f"The reply breaks the rule “{rule}”: {{}}", also=str(rule.pk)
                )
    grading.flags += unreadable_logs(audit, activity)
    return grading.result()


def unreadable_logs(audit: Audit, activity: Activity) -> list[Flag]:
    return [
        Flag(
            code="unreadable_activity", subject=name, message=f"{name}: {problem}", team_id=audit.knowledge_base.team_id
        )
        for name, problem in activity.problems.items()
    ]
