import pytest
from django.core.management import call_command

from kebivo.core.models import Destination
from kebivo.core.notifications.channels import CHANNELS, types_by_field
from kebivo.core.notifications.channels.base import Channel, Outcome, check_url, encode, post
from kebivo.core.notifications.destinations import complete_destination, send_test
from kebivo.lib.errors import Refusal
from kebivo.lib.validation import Spec

pytestmark = pytest.mark.usefixtures("db", "loopback_allowed")


class PagerConfig(Spec):
    room: str


class PagerChannel(Channel):
    label = "Pager"
    fields = ("url", "config")
    config_schema = PagerConfig

    def check(self, destination):
        check_url(destination)

    def send(self, delivery, addresses) -> Outcome:
        return post(delivery.destination.url, encode({**delivery.destination.config, "title": delivery.subject}))


@pytest.fixture(autouse=True)
def pager(monkeypatch):
    monkeypatch.setitem(CHANNELS, "pager", PagerChannel())


def test_a_new_channel_is_a_class_and_a_line_and_needs_no_migration(web_server):
    server = web_server()
    destination = Destination(name="ops", type="pager", url=server.url, config={"room": "7"})
    complete_destination(destination), destination.full_clean(), destination.save()

    assert send_test(destination).succeeded

    assert server.requests[0].json == {"room": "7", "title": "[Test] ops — Is this destination working?"}
    assert (destination.get_type_display(), types_by_field()["config"]) == ("Pager", ["webhook", "pager"])
    call_command("makemigrations", "core", "--check", "--dry-run")


@pytest.mark.parametrize(
    ("type", "config", "cause"),
    [
        ("pager", {}, "room: This key is required"),
        ("pager", {"rooms": "7"}, "Did you mean 'room'"),
        ("slack", {"room": "7"}, "takes no config"),
        ("", {}, "It needs a type: email, webhook, slack or pager"),
    ],
)
def test_a_config_must_fit_its_channel(type, config, cause):
    with pytest.raises(Refusal, match=cause):
        complete_destination(Destination(name="ops", type=type, url="https://example.com", config=config))
