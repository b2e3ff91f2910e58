"""Reach the API of Gitea or Forgejo over HTTP, with GITEA_TOKEN."""

from collections.abc import Iterator
from itertools import count

import httpx2

from relay.forge import api
from relay.forge.address import Address
from relay.forge.api import NO_ANSWER, Answer, Api, Json
from relay.forge.base import ForgeFailed
from relay.state.credentials import forge_tokens


class GiteaApi(Api):
    def __init__(self, address: Address) -> None:
        super().__init__(address, f"{address.site}/api/v1")
        try:
            # A redirect could lead the token to another host. No connection is left to close later.
            self._client = httpx2.Client(follow_redirects=False, headers={"Connection": "close"})
        except (ImportError, OSError, ValueError, httpx2.InvalidURL) as error:
            # Its words are left out, since they may quote a proxy's password.
            raise ForgeFailed(
                "relay cannot use the proxy or the certificates that the environment names.",
                "Check SSL_CERT_FILE, and that HTTPS_PROXY and ALL_PROXY name an HTTP proxy.",
            ) from error

    def pages(self, path: str, **query: str | int) -> Iterator[Json]:
        # Some lists have no Link header, some ignore `page`, and a server may cap `limit`.
        # So the only sure sign of the end is a page with nothing new.
        seen: set[int] = set()
        for page in count(1):
            items = self.get(path, **{"limit": 50, **query, "page": page})
            new = [item for item in items if item and item["id"] not in seen]
            if not new:
                return
            seen.update(item["id"] for item in new)
            yield from new

    def _send(self, method: str, url: str, body: Json | None) -> Answer:
        headers = {"Authorization": f"token {self._token()}", "Accept": "application/json"}
        try:
            response = self._client.request(
                method, url, json=body, headers=headers, timeout=api.SECONDS_FOR_A_REQUEST
            )
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            return Answer(NO_ANSWER, {}, problem=str(error) or type(error).__name__)
        try:
            data = response.json()
        except ValueError:
            return Answer(response.status_code, response.headers)
        # Gitea writes some empty lists as `null`.
        return Answer(response.status_code, response.headers, [] if data is None else data)

    def _token(self) -> str:
        token = forge_tokens().get("GITEA_TOKEN", "").strip()
        if not token:
            raise ForgeFailed(
                f"There is no token for {self.address.site}: GITEA_TOKEN is not set.",
                self._how_to_log_in(),
            )
        # The HTTP library would quote such a token in its complaint.
        if not (token.isascii() and token.isprintable()):
            raise ForgeFailed(
                "GITEA_TOKEN has characters that no token has.", self._how_to_log_in()
            )
        return token

    def _how_to_log_in(self) -> str:
        return (
            f"As a user who may write to {self.address.repository}, make a token with the scopes "
            f"write:repository and write:issue at {self.address.site}/user/settings/applications, "
            "and set GITEA_TOKEN to it."
        )
