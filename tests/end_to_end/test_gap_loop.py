"""An agent reports, the owner hears, resolves, and hears again when the question comes back.

KEBIVO_TEST_QUESTIONS may name a CSV file whose `question` column replaces the generated questions.
"""

import csv
import os
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import requests

from kebivo.nlp.normalisation import normalise
from tests.support.browser import sign_in, unfold
from tests.support.cast import PASSWORD
from tests.support.mcp_client import with_mcp_client
from tests.support.servers import wait_for

CLIENTS = 8
SET_UP = {
    "teams": [{"name": "hr", "members": ["hr-lead@example.com"]}],
    "destinations": [{"name": "hr-mail", "type": "email", "to": ["hr-lead@example.com"]}],
    "projects": [{"name": "support", "grouping": "exact", "fallback": {"team": "hr", "to": ["hr-mail"]}}],
}
PASSWORD_AND_TOKENS = f"""
from django.core.management import call_command
owner = User.objects.get(); owner.set_password({PASSWORD!r}); owner.save()
for _ in range({CLIENTS}):
    call_command("create_token", "support", "--scope=feedback:gap")
"""


def load_questions():
    if file := os.environ.get("KEBIVO_TEST_QUESTIONS"):
        with Path(file).open(newline="") as lines:
            return [row["question"].strip() for row in csv.DictReader(lines)]
    return [f"What does rule {number} of the handbook say?" for number in range(160)]


def over_rest(url, token, questions):
    with requests.Session() as session:
        session.headers["Authorization"] = f"Bearer {token}"
        bodies = ({"event_type": "knowledge_gap", "question": question} for question in questions)
        return [session.post(f"{url}/api/v1/feedback", json=body).json()["event_id"] for body in bodies]


def over_mcp(url, token, questions):
    async def report(client):
        return [await client.call_tool("report_knowledge_gap", {"question": question}) for question in questions]

    results = with_mcp_client(f"{url}/mcp", {"Authorization": f"Bearer {token}"}, report)
    return [result.structured_content["event_id"] for result in results]


def send_from_all_clients(site, tokens, questions):
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [
            pool.submit(over_mcp if n % 2 else over_rest, site.url, token, questions[n::CLIENTS])
            for n, token in enumerate(tokens)
        ]
    return [event_id for client in clients for event_id in client.result()]


def link_in(mail):
    return re.search(r"http://\S+", mail.get_body(("plain",)).get_content())[0]


def groups_told(mailbox):
    summaries = [re.match(r"\[Summary] ([\d,]+)", mail["Subject"]) for mail in mailbox.messages]
    return sum(int(summary[1].replace(",", "")) if summary else 1 for summary in summaries)


def test_a_gap_goes_from_agent_to_owner_and_comes_back(site, mailbox, page):
    questions = load_questions()
    repeated = questions[: len(questions) // 10]
    wordings = Counter(map(normalise, questions + repeated))
    site.apply(**SET_UP)
    tokens = site.python(PASSWORD_AND_TOKENS).split()
    site.serve(EMAIL_URL=mailbox.url)

    accepted = send_from_all_clients(site, tokens, questions + repeated)

    wait_for(lambda: groups_told(mailbox) == len(wordings), "mail about every group", timeout=200)
    site.wait_for_grouping()
    stored = site.reports("support")
    assert sorted(row["id"] for row in stored) == sorted(set(accepted))
    assert Counter(row["question"] for row in stored) == Counter(questions + repeated)
    sizes = Counter(row["group"]["id"] for row in stored)
    assert sorted(sizes.values()) == sorted(wordings.values())

    assert len(mailbox.messages) < 10

    mailbox.messages.clear()
    questions = ["Can I carry leave over?"]
    over_mcp(site.url, tokens[0], questions)
    [mail] = wait_for(lambda: mailbox.messages[:], "a mail of its own")
    group_id = site.reports("support")[-1]["group"]["id"]
    assert mail["Subject"] == f"[Knowledge Gap] support — {questions[0][:60]}".strip()
    page.goto(link_in(mail))
    sign_in(page, "hr-lead@example.com")
    assert questions[0] in page.inner_text("body")
    unfold(page)
    page.locator("textarea[name=note]").first.fill("Added to the handbook.")
    with page.expect_navigation():
        page.get_by_role("button", name=re.compile(r"\bResolve$")).click()
    assert {row["group"]["status"] for row in site.reports("support") if row["group"]["id"] == group_id} == {"resolved"}

    over_rest(site.url, tokens[1], [questions[0].upper()])

    [again] = wait_for(lambda: mailbox.messages[1:], "the mail that it came back")
    assert group_id in link_in(again)
    assert "Added to the handbook." in again.get_body(("plain",)).get_content()
    page.goto(link_in(again))
    assert "Reopened" in page.inner_text("body")
    assert not page.errors
    assert "Traceback" not in site.log
