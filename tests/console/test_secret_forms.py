"""A secret belongs to the address that it was given for, in the console and in the set-up file."""

import pytest

from feedback.models import Pipeline
from kebivo.core.links import console_path
from kebivo.core.models import Agent, Destination
from kebivo.core.notifications.channels.webhook import new_secret
from kebivo.lib.errors import Refusal
from kebivo.site.setup_file.apply import apply_file
from kebivo.site.setup_warnings.find import setup_warnings

OLD, NEW = "https://old.example.com/v1", "https://new.example.com/v1"
SHORT = "whsec_c2hvcnQ="
HOOK = {"name": "hook", "type": "webhook", "is_active": "on"}


@pytest.fixture
def console(signed_in, administrator):
    return signed_in(administrator)


@pytest.fixture(params=["agent", "pipeline"])
def keyed(request, project):
    """A row with an address and a key, and the rest of its form."""
    shared = {"name": "one", "assistant": "graph"}
    if request.param == "agent":
        fields = {**shared, "endpoint_type": "langgraph"}
        return Agent.objects.create(url=OLD, api_key="old-key", headers='{"X-Key": "abc"}', **fields), fields
    fields = {**shared, "runner_type": "langgraph", "default_feedback_handler": "human", "timeout": 60}
    row = Pipeline.objects.create(project=project, url=OLD, api_key="old-key", **fields)
    return row, {**fields, "project": project.pk, "gates-TOTAL_FORMS": 0, "gates-INITIAL_FORMS": 0}


@pytest.fixture
def hook(db):
    return Destination.objects.create(name="hook", type="webhook", url=OLD, secret=SHORT)


@pytest.mark.parametrize(
    ("typed", "url", "key"),
    [
        ({}, OLD, "old-key"),
        ({"url": f"{OLD}/"}, f"{OLD}/", "old-key"),
        ({"url": NEW}, NEW, ""),
        ({"url": NEW, "api_key": "old-key"}, NEW, "old-key"),
        ({"api_key": "new-key"}, OLD, "new-key"),
        ({"clear_api_key": "on"}, OLD, ""),
    ],
)
def test_a_key_stays_only_with_its_address(console, keyed, typed, url, key):
    row, fields = keyed

    page = console.post(console_path(row), {**fields, **typed}, follow=True)

    row.refresh_from_db()
    assert (len(page.redirect_chain), row.url, row.api_key) == (1, url, key)
    assert ("API key: removed, because the address has changed" in page.text) == (typed == {"url": NEW})
    if isinstance(row, Agent):
        assert bool(row.headers) == (url != NEW)


def test_a_page_offers_to_clear_only_what_is_stored_and_shows_none_of_it(console, keyed):
    row, fields = keyed

    page = console.get(console_path(row)).text
    console.post(console_path(row), {**fields, "clear_api_key": "on", "clear_headers": "on"})

    assert "clear_api_key" in page
    assert "old-key" not in page
    assert "old.example" not in page
    assert 'name="clear_' not in console.get(console_path(row)).text


def test_what_was_typed_survives_an_error_and_what_is_stored_stays_hidden(console, keyed, hook):
    for row, fields in (keyed, (hook, HOOK)):
        page = console.post(console_path(row), {**fields, "name": "", "url": NEW}).text

        assert f'value="{NEW}"' in page
        assert not any(stored in page for stored in (OLD, "old-key", SHORT))


def test_a_webhook_switched_to_slack_needs_an_address_and_keeps_no_secret(console, hook):
    assert "It needs a url" in console.post(console_path(hook), {**HOOK, "type": "slack"}).text

    console.post(console_path(hook), {**HOOK, "type": "slack", "url": NEW})

    assert Destination.objects.values_list("url", "secret", "previous_secret").get() == (NEW, "", "")


@pytest.mark.parametrize(("typed", "previous"), [({"url": NEW}, ""), ({"clear_secret": "on"}, SHORT)])
def test_a_new_signing_secret_is_shown_and_only_the_same_address_keeps_the_old(console, hook, typed, previous):
    page = console.post(console_path(hook), {**HOOK, **typed}).text

    hook.refresh_from_db()
    assert (hook.secret != SHORT, hook.secret in page, hook.previous_secret) == (True, True, previous)


def test_a_short_secret_is_refused_when_new_and_kept_when_stored(console, hook):
    assert "24 to 64 random bytes" in console.post(console_path(hook), {**HOOK, "secret": "whsec_YQ=="}).text
    assert console.post(console_path(hook), {**HOOK, "name": "renamed"}).status_code == 302
    assert Destination.objects.values_list("name", "secret").get() == ("renamed", SHORT)

    console.post(console_path(hook), {**HOOK, "secret": (secret := new_secret())})
    assert Destination.objects.get().secret == secret


@pytest.fixture
def apply(tmp_path, db):
    def applied(text):
        (tmp_path / "setup.yaml").write_text(text)
        return apply_file(tmp_path / "setup.yaml")

    return applied


def test_a_file_that_changes_an_address_drops_the_key_unless_it_names_one(apply, keyed):
    row, _ = keyed
    if isinstance(row, Agent):
        text = "agents: [{name: one, endpoint: {type: langgraph, assistant: graph, %s}}]"
    else:
        text = "pipelines: [{name: one, project: support, runner: {type: langgraph, assistant: graph, %s}}]"

    def key_after(values):
        lines = apply(text % values)
        row.refresh_from_db()
        return row.api_key, any("api_key (the earlier one is dropped)" in line for line in lines)

    assert key_after(f"url: '{OLD}'") == ("old-key", False)
    assert key_after(f"url: '{NEW}'") == ("", True)
    assert key_after(f"url: '{NEW}', api_key: given") == ("given", False)
    assert key_after(f"url: '{OLD}', api_key: given") == ("given", False)
    assert key_after(f"url: '{OLD}', api_key: ''") == ("", False)


def test_a_file_with_a_short_secret_and_settings_applies_again_unchanged(apply, console):
    config = "{event_types: knowledge_gap, digest_length: 5}"
    text = f"destinations: [{{name: hook, type: webhook, url: '{OLD}', secret: '{SHORT}', config: {config}}}]"
    apply(text)

    console.post(console_path(Destination.objects.get()), {**HOOK, "event_types": "knowledge_gap", "digest_length": 5})

    assert (apply(text), Destination.objects.get().secret) == ([], SHORT)
    assert "this one holds 5. It still signs" in setup_warnings(Destination)[0].text


def test_a_file_that_switches_a_webhook_to_slack_must_give_the_address(apply):
    apply(f"destinations: [{{name: hook, type: webhook, url: '{OLD}'}}]")

    with pytest.raises(Refusal, match="It needs a url"):
        apply("destinations: [{name: hook, type: slack}]")
