"""Reach GitHub's API through `gh api`, so that the user's own login works."""

import json
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from relay.forge import api
from relay.forge.address import Address
from relay.forge.api import NO_ANSWER, Answer, Api, Json, RequestFailed
from relay.forge.base import ForgeFailed
from relay.state.credentials import forge_tokens
from relay.workspace import process

_NOT_LOGGED_IN = 4  # gh's exit code
_STATUS_LINE = re.compile(r"^HTTP/[\d.]+ (\d{3})\b.*\n", re.MULTILINE)
_NEXT_PAGE = re.compile(r'<([^>]*)>;\s*rel="next"')
# These would put colour or a trace into the output.
_DISPLAY_VARIABLES = ("CLICOLOR_FORCE", "DEBUG", "GH_DEBUG", "GH_FORCE_TTY")


def api_urls(address: Address) -> tuple[str, str]:
    """Return the root of the REST API, and the URL of the GraphQL API."""
    if _is_hosted_by_github(address):
        root = f"https://api.{address.host}"
        return root, f"{root}/graphql"
    return f"{address.site}/api/v3", f"{address.site}/api/graphql"


def _is_hosted_by_github(address: Address) -> bool:
    return address.host == "github.com" or address.host.endswith(".ghe.com")


class GitHubApi(Api):
    def __init__(self, address: Address) -> None:
        root, self._graphql_url = api_urls(address)
        super().__init__(address, root)

    def pages(self, path: str, **query: str | int) -> Iterator[Json]:
        url = self._url(path, {**query, "per_page": 100})
        while True:
            answer = self._request("GET", url)
            yield from answer.data
            link = _NEXT_PAGE.search(answer.headers.get("link", ""))
            if not link:
                return
            # Only its query is taken, so that a link cannot lead gh to another host.
            url = f"{self._url(path, {})}?{urlsplit(link[1]).query}"

    def graphql(self, query: str, **variables: str) -> Any:
        """Return the data for a query, or for a mutation that does no harm if it is repeated."""
        answer = self._request("POST", self._graphql_url, {"query": query, "variables": variables})
        if errors := answer.data.get("errors"):
            # GraphQL answers 200 even so. Give it the status that REST would have.
            kinds = {error.get("type") for error in errors}
            is_forbidden = kinds & {"FORBIDDEN", "INSUFFICIENT_SCOPES"}
            answer = answer._replace(status=403 if is_forbidden else 422)
            raise RequestFailed(answer, *self._explain(answer))
        return answer.data["data"]

    def _send(self, method: str, url: str, body: Json | None) -> Answer:
        # A whole URL, because `--hostname` takes no port. gh picks the token by the URL's host.
        command = ["gh", "api", "--include", "--method", method, url]
        command += ["--header", "Accept: application/vnd.github+json"]
        with tempfile.TemporaryDirectory() as folder:
            if body is not None:
                # Not as fields: arguments are public and short, and gh reads a file for `@name`.
                Path(folder, "body.json").write_text(json.dumps(body), encoding="utf-8")
                command += ["--input", "body.json", "--header", "Content-Type: application/json"]
            ran = process.run(command, Path(folder), api.SECONDS_FOR_A_REQUEST, _environment())
        if ran.timed_out:
            return Answer(NO_ANSWER, {}, problem=ran.problem)
        if ran.code is None:
            raise ForgeFailed(
                f"relay talks to GitHub through gh, which is not installed: {ran.problem}.",
                f"Install it from https://cli.github.com. {self._how_to_log_in()}",
            )
        if ran.code == _NOT_LOGGED_IN:
            raise ForgeFailed(f"gh is not logged in to {self.address.host}.", self._how_to_log_in())
        return _read_output(ran.output)

    def _explain(self, answer: Answer) -> tuple[str, str]:
        if "not permitted to create" in answer.reason:
            return (
                f"GitHub Actions is not allowed to create pull requests in "
                f"{self.address.repository}.",
                'Turn on "Allow GitHub Actions to create and approve pull requests" at '
                f"{self.address.site}/{self.address.repository}/settings/actions.",
            )
        return super()._explain(answer)

    def _how_to_log_in(self) -> str:
        variable = "GH_TOKEN" if _is_hosted_by_github(self.address) else "GH_ENTERPRISE_TOKEN"
        return (
            f"Run `gh auth login --hostname {self.address.host}` as a user who may write to "
            f"{self.address.repository}, or set {variable}, which takes precedence, to a token "
            "with the permissions `contents: write`, `pull-requests: write` and `issues: write`."
        )


def _environment() -> dict[str, str]:
    variables = process.environment() | forge_tokens()
    for name in _DISPLAY_VARIABLES:
        variables.pop(name, None)
    return variables | {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1"}


def _read_output(output: str) -> Answer:
    """Return the answer in gh's output: a status line, headers, a body, and any complaint."""
    output = output.replace("\r\n", "\n")
    status = _STATUS_LINE.search(output)
    if not status:
        return Answer(NO_ANSWER, {}, problem=" ".join(output.split())[:300])
    head, _, body = output[status.end() :].partition("\n\n")
    fields = (line.partition(":") for line in head.splitlines())
    headers = {name.lower(): value.strip() for name, _, value in fields}
    try:
        data, _ = json.JSONDecoder().raw_decode(body.lstrip())
    except ValueError:
        data = None
    return Answer(int(status[1]), headers, data)
