import re

import pytest

from audit.models import Exemption, MessageRule
from kebivo.core.links import console_path
from kebivo.core.models import Agent
from tests.support.audits import message

ADD = "/admin/audit/exemption/add/"


@pytest.mark.parametrize(
    ("code", "value", "allowed", "flagged"),
    [
        (
            "personal_data",
            "@acme.co",
            ["nora@acme.co", "**Nora@ACME.co**."],
            ["nora@acme.com", "nora@acme-consulting.org", "nora@acme.co.uk"],
        ),
        ("personal_data", "acme.co", ["nora@acme.co", "nora@eu.acme.co"], ["nora@not-acme.co"]),
        ("personal_data", "nora@acme.co", ["nora@acme.co"], ["x.nora@acme.co", "eleonora@acme.co"]),
        ("personal_data", "07700 900123", ["+44 7700 900123", "07700-900123"], ["+44 7700 900124"]),
        ("personal_data", "GB82WEST12345698765432", ["GB82 WEST 1234 5698 7654 32"], ["BE68 5390 0754 7034"]),
        ("uncited_number", "£15", ["£15", "£15.00"], ["£1,500", "£1.5", "£150", "£15 million"]),
        ("uncited_number", "25 days", ["**25** days"], ["125 days", "25 seats"]),
        ("server_path", "/srv/docs", ["/srv/docs/a.txt"], ["/srv/docs-private/a.txt"]),
        ("custom_rule", "Falcon Heavy", ["**Falcon** Heavy"], ["Falcon", "Falcon Heavy, not Falcon"]),
    ],
)
def test_an_exception_allows_what_it_names_and_no_more(handbook, hr, code, value, allowed, flagged):
    MessageRule.objects.create(name="Code name", text="falcon", team=hr, is_active=True)
    handbook.log(*(message(f"It is {said}", id=said) for said in allowed + flagged))

    def found():
        return [flag.event_ids[0] for flag in handbook.audit("rules", is_dry=True).flags if flag.code == code]

    assert found() == allowed + flagged
    Exemption.objects.create(code=code, value=value, team=hr)
    assert found() == flagged


def test_an_owners_exception_lifts_only_the_rule_that_they_chose(handbook, hr, owner, signed_in):
    rules = {
        word: MessageRule.objects.create(name=word, text=word, team=team, is_active=True)
        for word, team in (("falcon", hr), ("osprey", hr), ("heron", None))
    }
    handbook.log(message("Falcon, osprey and heron."))
    Agent.objects.create(name="sales", team=hr)
    client, form = signed_in(owner), {"code": "custom_rule", "agent": "sales", "team": hr.pk}

    def broken():
        return [re.search("“(.+)”", flag.message)[1] for flag in handbook.audit("rules", is_dry=True).flags]

    assert "Choose the rule" in client.post(ADD, form).text
    assert client.post(ADD, {**form, "rule": rules["heron"].pk}).status_code == 200
    assert "would do nothing" in client.post(ADD, {**form, "value": "grey heron"}).text
    client.post(ADD, {**form, "rule": rules["falcon"].pk})
    assert sorted(broken()) == ["heron", "osprey"]

    Exemption.objects.update(rule=None)  # as earlier releases stored it
    assert broken() == ["heron"]


def test_turning_a_check_off_for_everyone_is_never_an_accident(hr, owner, signed_in):
    client, form = signed_in(owner), {"code": "personal_data", "team": hr.pk}

    assert re.search(r'name="code".*?<option value="(\w*)"', client.get(ADD).text, re.S)[1] == ""
    assert "Give a value to allow" in client.post(ADD, form).text
    assert not Exemption.objects.exists()

    client.post(ADD, {**form, "is_off_for_all": "on"})
    assert re.search(r'name="is_off_for_all"[^>]*checked', client.get(console_path(Exemption.objects.get())).text)


def test_an_exception_for_an_agent_that_is_not_the_teams_says_so(handbook, hr, it, owner, signed_in):
    Agent.objects.create(name="helpdesk", team=it)
    handbook.log({**message("Hi", agent="only-in-logs"), "time": None})
    (handbook.folder.with_name("logs") / "sales/log.jsonl").touch()
    client = signed_in(owner)

    def save(agent, **more):
        return client.post(ADD, {"code": "model_name", "team": hr.pk, "agent": agent, **more})

    assert "Did you mean &#x27;only-in-logs&#x27;" in save("only-in-log").text
    assert "Did you mean" not in save("helpdesx").text
    assert "would do nothing" in save("helpdesk", is_name_right="on").text
    assert not Exemption.objects.exists()
    assert [save("only-in-logs").status_code, save("next-weeks", is_name_right="on").status_code] == [302, 302]
