"""Where django-allauth's OpenID Connect client needs help: how the client's secret is sent, and what went wrong."""

import re
from typing import Any
from urllib.parse import quote_plus

from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.http import HttpRequest

from kebivo.lib.text import one_line

# django-allauth keeps a refusal's body only inside its exception's message.
ERROR_FIELDS = re.compile(r'"(?:error|error_description)"\s*:\s*"([^"]*)"')


class ProviderAdapter(OpenIDConnectOAuth2Adapter):
    def get_access_token_data(self, request: HttpRequest, app: Any, client: Any, **options: Any) -> Any:
        """A provider lists the ways that it knows, but not the one that this client was registered for."""
        plain = (app.client_id, app.secret)
        # RFC 6749 has both parts of Basic form-encoded, but not every provider decodes them.
        encoded = (quote_plus(app.client_id), quote_plus(app.secret))
        ways = [(client.basic_auth, plain), (True, plain), (True, encoded), (False, plain)]
        refusals = []
        for is_basic, credentials in dict.fromkeys(ways):
            client.basic_auth = is_basic
            client.consumer_key, client.consumer_secret = credentials
            try:
                return super().get_access_token_data(request, app, client, **options)
            except OAuth2Error as refusal:
                if "invalid_grant" in str(refusal):  # the client was known, and the code is at fault
                    raise
                refusals.append(refusal)
        raise refusals[0]


def cause_of(request: HttpRequest, exception: Exception | None, *, is_our_request: bool) -> str:
    if exception is not None:
        words = ERROR_FIELDS.findall(str(exception)) or [str(each) for each in (exception, exception.__cause__) if each]
    elif is_our_request:
        words = [request.GET[name] for name in ("error", "error_description") if name in request.GET]
    else:  # anyone can make such a link, so its words aren't shown
        words = ["The sign-in took too long, or was started in another browser"]
    return one_line(": ".join(words), 300).rstrip(".") or "No reason was given"
