"""Send requests to a forge's API: try again, wait out rate limits, and explain failures."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from datetime import datetime, timezone
from typing import Any, NamedTuple
from urllib.parse import urlencode

from relay.forge.address import Address
from relay.forge.base import ForgeFailed

Json = dict[str, Any]

SECONDS_FOR_A_REQUEST = 60.0
# Before the second and the third try of a request that does no harm if it is repeated.
RETRY_PAUSES = (0.5, 1.5)
# The longest that one request waits for rate limits, in all.
LONGEST_WAIT = 65.0
NO_ANSWER = 0


class Answer(NamedTuple):
    """What came back for a request."""

    # The HTTP status, or NO_ANSWER.
    status: int
    # Their names are in lower case.
    headers: Mapping[str, str]
    # The body's JSON, or None if it is not JSON.
    data: Any = None
    # Why nothing came back.
    problem: str = ""

    @property
    def reason(self) -> str:
        """The forge's own words for a failure, on one line."""
        if not isinstance(self.data, dict):
            return self.problem
        errors = self.data.get("errors") or []
        said = [self.data.get("message")]
        for error in errors if isinstance(errors, list) else [errors]:
            if isinstance(error, dict):
                error = error.get("message") or f"{error.get('field')} is {error.get('code')}"
            said.append(error)
        return " ".join(": ".join(str(one) for one in said if one).split())[:300].rstrip(".")


class RequestFailed(ForgeFailed):
    """A failure that keeps its answer, for callers that can do without what they asked for."""

    def __init__(self, answer: Answer, message: str, fix: str) -> None:
        super().__init__(message, fix)
        self.answer = answer


class Api(ABC):
    """A forge's API, which threads may share. A path with no leading slash is the repository's."""

    def __init__(self, address: Address, root: str) -> None:
        self.address = address
        self._root = root

    @abstractmethod
    def pages(self, path: str, **query: str | int) -> Iterator[Json]:
        """Yield the items of a list, fetching each page when it is needed."""

    @abstractmethod
    def _send(self, method: str, url: str, body: Json | None) -> Answer:
        """Send a request once."""

    @abstractmethod
    def _how_to_log_in(self) -> str:
        """Return the fix for a token that is missing, wrong or too weak."""

    def get(self, path: str, **query: str | int) -> Any:
        return self._request("GET", self._url(path, query)).data

    def patch(self, path: str, body: Json) -> Any:
        return self._request("PATCH", self._url(path, {}), body).data

    def post(self, path: str, body: Json) -> Any:
        """Create something. It is not tried again, since a try that failed may have worked."""
        return self._request("POST", self._url(path, {}), body, may_repeat=False).data

    def _url(self, path: str, query: Mapping[str, str | int]) -> str:
        if not path.startswith("/"):
            path = f"/repos/{self.address.repository}/{path}".rstrip("/")
        url = self._root + path
        return f"{url}?{urlencode(query)}" if query else url

    def _request(
        self, method: str, url: str, body: Json | None = None, *, may_repeat: bool = True
    ) -> Answer:
        """Return the answer to a request that succeeds, or raise RequestFailed."""
        pauses = list(RETRY_PAUSES) if may_repeat else []
        waited = 0.0
        while True:
            answer = self._send(method, url, body)
            # What a rate limit turned down was not carried out, so even a write can be repeated.
            if wait := _rate_limit_wait(answer):
                waited += wait
                if waited > LONGEST_WAIT:
                    raise self._rate_limited(answer, wait)
                time.sleep(wait)
            elif _is_outage(answer) and pauses:
                time.sleep(pauses.pop(0))
            elif 200 <= answer.status < 300 and answer.data is not None:
                return answer
            else:
                raise RequestFailed(answer, *self._explain(answer))

    def _rate_limited(self, answer: Answer, wait: float) -> RequestFailed:
        end = datetime.fromtimestamp(time.time() + wait, timezone.utc)
        return RequestFailed(
            answer,
            f"The rate limit of {self.address.host} is used up until {end:%H:%M:%S} UTC.",
            "Repeat the command after that time.",
        )

    def _explain(self, answer: Answer) -> tuple[str, str]:
        """Return the message and the fix for a failure."""
        site, repository = self.address.site, self.address.repository
        status = "" if answer.status == NO_ANSWER else f"HTTP {answer.status}"
        detail = ": ".join(filter(None, [status, answer.reason]))
        if _is_outage(answer):
            return (
                f"{site} is down or cannot be reached ({detail}).",
                "Check the network and the remote's URL, and repeat the command when it answers.",
            )
        if answer.status == 401:
            return f"{site} does not accept the login ({detail}).", self._how_to_log_in()
        if answer.status == 403:
            return (
                f"The login has no permission for this in {repository} ({detail}).",
                self._how_to_log_in(),
            )
        if answer.status == 404:
            return (
                f"{site} did not find {repository}, or a branch, issue or pull request in it, or "
                f"hides it from this login ({detail}).",
                "Check the remote's URL with `git remote -v`, and that the repository has issues "
                f"and pull requests turned on. If so: {self._how_to_log_in()}",
            )
        if answer.status < 400:
            return (
                f"{site} answered with a redirect or a web page in place of its API ({detail}).",
                "If the repository has moved, give its new URL to `git remote set-url`. Otherwise "
                'check "forge" in .relay/manifest.json.',
            )
        return (
            f"{site} turned a request for {repository} down ({detail}).",
            "Mend that on the forge, then repeat the command.",
        )


def _is_outage(answer: Answer) -> bool:
    return answer.status == NO_ANSWER or answer.status >= 500


def _rate_limit_wait(answer: Answer) -> float:
    """Return the seconds for which a rate limit says to wait, or 0 if none was hit."""
    # GraphQL reports a rate limit as an error in an answer whose status is 200.
    says_so = "rate limit" in answer.reason.lower()
    if answer.status not in (403, 429) and not (answer.status == 200 and says_so):
        return 0
    retry_after = answer.headers.get("retry-after", "")
    reset = answer.headers.get("x-ratelimit-reset", "")
    if retry_after.isdecimal():
        return max(1, int(retry_after))
    if answer.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(1, int(reset) - time.time())
    # GitHub asks for a minute's pause after a secondary limit that names no time.
    return 60 if says_so or answer.status == 429 else 0
