import re
from datetime import UTC, datetime

import requests

from tests.support.browser import reload_until, sign_in
from tests.support.cast import PASSWORD
from tests.support.servers import wait_for

OLD = (
    "---\nversion: 1\nstatus: active\nupdated: 2024-01-10\n---\n# Leave\n\nEveryone gets 25 days of leave each year.\n"
)
NEW = OLD.replace("2024-01-10", f"{datetime.now(UTC):%Y-%m-%d}") + "\nYou can carry over 5 days to the next year.\n"
WORDINGS = [
    "How many days of leave can I carry over to next year?",
    "How many leave days can I carry over into next year?",
    "Can I carry over my days of leave to next year?",
]


def retrieval_agent(site, token, model):
    """Answers with the closest sentence of the notes as they are now, and reports a gap if none has the key words."""

    def reply(request):
        question = request.json["question"]
        text = "\n".join(file.read_text().split("---")[-1] for file in (site.folder / "kb").glob("*.md"))
        sentences = [line for line in text.splitlines() if line.endswith(".")]
        vectors = model.embed([question, *sentences])
        ranked = [sentence for _, sentence in sorted(zip(-vectors[1:] @ vectors[0], sentences, strict=True))]
        if found := [each for each in ranked if "carry" not in question or "carry" in each]:
            return 200, {"text": found[0]}
        gap = {"event_type": "knowledge_gap", "question": question, "previous_answer": "The handbook doesn't say."}
        gap |= {"agent_id": "helper", "conversation_id": request.json["conversation_id"]}
        requests.post(f"{site.url}/api/v1/feedback", json=gap, headers={"Authorization": f"Bearer {token}"})
        return 200, {"text": gap["previous_answer"]}

    return reply


def test_a_gap_is_fixed_proved_and_reopened_when_the_fix_is_reverted(site, model, web_server, mailbox, page):
    agent = web_server()
    site.write("kb/leave.md", OLD)
    site.write("kb/vpn.md", NEW.partition("# Leave")[0] + "# VPN\n\nInstall the client from the software centre.\n")
    site.apply(
        teams=[{"name": "hr", "members": "hr@example.com"}],
        destinations=[{"name": "mail", "type": "email", "to": "hr@example.com"}],
        agents=[{"name": "helper", "endpoint": {"type": "http", "url": agent.url, "reply": "text"}}],
        knowledge_bases=[{"name": "kb", "path": "kb", "team": "hr", "digest": {"to": "mail"}}],
        projects=[{"name": "support", "knowledge_base": "kb", "fallback": {"team": "hr", "to": "mail"}}],
    )
    site.python(f"u = User.objects.get(); u.set_password({PASSWORD!r}); u.save()")
    agent.reply = retrieval_agent(site, site.token("support", "feedback:gap"), model)
    site.serve(KEBIVO_EMBEDDING_MODEL=model.name, EMAIL_URL=mailbox.url)

    for question in WORDINGS:
        requests.post(agent.url, json={"question": question, "conversation_id": "a real one"})
    link = re.search(r"http://\S+", wait_for(lambda: mailbox.messages, "the mail")[0].get_content())[0]
    page.goto(link)
    sign_in(page, "hr@example.com")
    reload_until(page, "Asked 3 times")
    reload_until(page, "Likely cause: The note is stale")
    assert page.get_by_role("link", name="leave.md").is_visible()

    site.write("kb/leave.md", NEW)
    page.click("text=Ask the agent again")
    page.locator("#proof >> text=You can carry over 5 days").nth(2).wait_for()
    page.fill("[name=note]", "Added the carry-over rule.")
    page.locator("details:has([name=fix_note])").evaluate("details => details.open = true")
    page.fill("[name=fix_note]", "leave.md")
    page.fill("[name=must_contain]", "5 days")
    page.check("[name=nightly]")
    with page.expect_navigation():
        page.get_by_role("button", name="Resolve", exact=True).click()
    reload_until(page, "On, by asking helper")
    assert "🟢 Behaviour tests: 1 of 1 passing; fixes passing on 3 of 3 wordings tried" in site.run("audit_kb").stdout

    site.write("kb/leave.md", OLD)
    site.run("audit_kb", "--send", status=1)

    reload_until(page, "The nightly check failed in 9 of 9 replies")
    assert "The earlier fix: Added the carry-over rule." in page.inner_text("body")
    wait_for(lambda: len(mailbox.messages) >= 4, "the notices")
    mails = {
        mail["Subject"].partition("]")[0] + mail["Subject"].partition(" — ")[2][:3]: mail for mail in mailbox.messages
    }
    assert "🔴 Behaviour tests: 0 of 1 passing" in mails["[Auditred"].get_content()
    assert "The handbook doesn't say." in mails["[Fix failedHow"].get_content()
    counted = [bool(each["group"]) for each in site.reports("support")]
    assert (counted[:3], set(counted[3:])) == ([True] * 3, {False})
    assert page.errors == []
