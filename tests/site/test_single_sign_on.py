"""Against a provider that knows two ways to take a client's secret, and allows this client one."""

import base64
import re
from urllib.parse import parse_qs, urlsplit

import pytest
import requests

from tests.support.servers import WebServer

SECRET, ENCODED_SECRET = "a+b", "a%2Bb"


def basic(secret):
    return "Basic " + base64.b64encode(f"kebivo:{secret}".encode()).decode()


@pytest.fixture(scope="module")
def provider(module_site):
    def reply(request):
        if request.path == "/token":
            if request.headers.get("Authorization") != server.authorization:
                return 401, {"error": "invalid_client", "error_description": "Wrong secret"}
            return 200, {"access_token": "t"}
        if request.path == "/userinfo":
            return 200, {"sub": "1", "email": "hr@example.com", "email_verified": True}
        places = {f"{name}_endpoint": f"{server.url}/{name}" for name in ("authorization", "token", "userinfo")}
        return 200, {**places, "token_endpoint_auth_methods_supported": ["client_secret_basic", "client_secret_post"]}

    server = WebServer(reply)
    module_site.apply(teams=[{"name": "hr", "members": "hr@example.com"}])
    client = {"KEBIVO_OIDC_CLIENT_ID": "kebivo", "KEBIVO_OIDC_CLIENT_SECRET": SECRET}
    module_site.serve("--no-worker", KEBIVO_OIDC_URL=server.url, **client)
    yield server
    server.shutdown()
    server.server_close()


def come_back(site, **answer):
    browser = requests.Session()
    form = dict(re.findall(r'name="(csrfmiddlewaretoken)" value="(.*?)"', browser.get(f"{site.url}/admin/").text))
    sent_to = browser.post(f"{site.url}/sso/company/login/", form, allow_redirects=False).headers["Location"]
    [state] = parse_qs(urlsplit(sent_to).query)["state"]
    return browser.get(f"{site.url}/sso/company/callback/", params={"state": state, **answer})


@pytest.mark.parametrize("authorization", [None, basic(SECRET), basic(ENCODED_SECRET)])
def test_a_client_signs_in_however_it_was_registered(provider, module_site, authorization):
    provider.authorization = authorization

    assert come_back(module_site, code="c").url == f"{module_site.url}/admin/"


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"code": "c"}, "invalid_client: Wrong secret"),
        ({"error": "access_denied", "error_description": "Not assigned"}, "access_denied: Not assigned"),
        ({"state": "forged", "error": "Ring this number"}, "started in another browser"),
    ],
)
def test_the_cause_is_shown_and_logged(provider, module_site, answer, cause):
    provider.authorization = basic("another secret")

    assert cause in come_back(module_site, **answer).text
    assert cause in module_site.log
