"""One repository on a forge, and what people do there."""

import json
import time
from abc import ABC, abstractmethod
from contextlib import contextmanager

from forges.front import Failure, Request, json_response
from relay.forge.base import Comment, Proposal, PullRequest

# The maintainer owns the repository, the bot may write to it, and the stranger may only read it.
PEOPLE = ("maintainer", "bot", "stranger")


class SiteRefused(Exception):
    """The forge turned down what a person tried."""

    def __init__(self, status, text):
        super().__init__(f"HTTP {status}: {text}")
        self.status = status


class Site(ABC):
    """A repository that starts empty, and whose default branch is `main`.

    What people do goes past the front, so it works while the forge is down for relay.
    """

    kind: str
    token_variable: str
    api_root: str

    def __init__(self, front, name, tokens):
        self.front = front
        self.tokens = tokens
        self.repository = f"maintainer/{name}"
        self.web_url = f"{front.address}/{self.repository}"
        self.url = f"{self.web_url}.git"

    def __enter__(self):
        return self

    @abstractmethod
    def __exit__(self, *_): ...

    @property
    def environment(self):
        """The variables that relay and git need. git has access only while the token is set."""
        token = f"${self.token_variable}"
        helper = f'!f() {{ test -n "{token}" && echo username=bot && echo "password={token}"; }}; f'
        return {
            self.token_variable: self.tokens["bot"],
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"credential.{self.front.address}.helper",
            "GIT_CONFIG_VALUE_0": helper,
            "GIT_TERMINAL_PROMPT": "0",
            "no_proxy": "127.0.0.1",
            "NO_PROXY": "127.0.0.1",
        }

    @abstractmethod
    def settle(self):
        """Wait until the forge has acted on every push so far."""

    def git_url_for(self, by="maintainer"):
        return self.url.replace("://", f"://{by}:{self.tokens[by]}@")

    def api(self, method, path, body=None, by="maintainer"):
        """Call the API as someone. A path that has no leading slash is within the repository."""
        if not path.startswith("/"):
            path = f"/repos/{self.repository}/{path}".rstrip("/")
        headers = {"authorization": f"token {self.tokens[by]}", "content-type": "application/json"}
        content = b"" if body is None else json.dumps(body).encode()
        response = self.front.forge(Request(method, self.api_root + path, headers, content))
        if response.status >= 300:
            raise SiteRefused(response.status, response.body.decode())
        return json.loads(response.body or "null")

    def _list(self, path):
        items, page = [], 0
        while True:
            page += 1
            found = self.api("GET", f"{path}{'&' if '?' in path else '?'}page={page}")
            # Gitea gives some lists whole, whichever page is asked for.
            if not found or found[0] in items:
                return items
            items += found

    # Issues

    @abstractmethod
    def add_issue(self, title, text="", labels=(), blocked_by=(), by="maintainer"):
        """Open an issue, and return its number. A stranger's labels go on as a template's do."""

    def add_label(self, number, label, by="maintainer"):
        self.api("POST", f"issues/{number}/labels", {"labels": [label]}, by)

    @abstractmethod
    def remove_label(self, number, label, by="maintainer"): ...

    def edit_issue(self, number, title=None, text=None, by="maintainer"):
        fields = {"title": title, "body": text}
        self.api("PATCH", f"issues/{number}", {k: v for k, v in fields.items() if v}, by)

    def issue_is_open(self, number):
        return self.api("GET", f"issues/{number}")["state"] == "open"

    # Pull requests

    def requests(self):
        """Return all pull requests, oldest first."""
        numbers = sorted(one["number"] for one in self._list("pulls?state=all"))
        return [self.request(number) for number in numbers]

    def request(self, number):
        """Return a pull request. It is read without relay's client, which is under test."""
        data = self.api("GET", f"pulls/{number}")
        title = data["title"].removeprefix("WIP: ")
        is_draft = data["draft"] or title != data["title"]
        return PullRequest(
            number,
            data["html_url"],
            data["head"]["label"].rpartition(":")[2],
            Proposal(title, data["body"] or "", data["base"]["ref"], is_draft),
            "merged" if data["merged"] else data["state"],
            data["head"]["sha"],
            data["merge_commit_sha"] if data["merged"] else "",
        )

    def review(self, number, verdict, text, path=None, line=None, comment="", by="maintainer"):
        """Review a pull request, and return the review's id.

        The verdict is "approved", "changes requested", "commented" or "pending".
        """
        review = {"body": text, **self._review_fields(verdict, path, line, comment)}
        return self.api("POST", f"pulls/{number}/reviews", review, by)["id"]

    @abstractmethod
    def _review_fields(self, verdict, path, line, comment): ...

    @abstractmethod
    def dismiss_review(self, number, review, by="maintainer"): ...

    def comment(self, number, text, by="maintainer"):
        self.api("POST", f"issues/{number}/comments", {"body": text}, by)

    def comments(self, number):
        found = self._list(f"issues/{number}/comments")
        return [Comment(one["id"], one["user"]["login"], one["body"]) for one in found]

    def close(self, number, by="maintainer"):
        """Close a pull request or an issue."""
        self.api("PATCH", f"issues/{number}", {"state": "closed"}, by)

    def reopen(self, number, by="maintainer"):
        self.api("PATCH", f"issues/{number}", {"state": "open"}, by)

    @abstractmethod
    def mark_ready(self, number, by="maintainer"): ...

    @abstractmethod
    def merge(self, number, method="merge", delete_branch=False, by="maintainer"):
        """Merge by "merge", "squash" or "rebase". Raise SiteRefused for a draft or a conflict."""

    @abstractmethod
    def is_mergeable(self, number):
        """Whether a pull request is open and has no conflict with its base."""

    def changed_files(self, number):
        return sorted(one["filename"] for one in self._list(f"pulls/{number}/files"))

    # Trouble

    @property
    def api_calls(self):
        """The method and path of each request that relay has sent to the API."""
        return self.front.api_calls

    @contextmanager
    def down(self, git=False):
        """Answer 503 to every request to the API and, with `git`, to git too."""
        self.front.api_is_down, self.front.git_is_down = True, git
        try:
            yield
        finally:
            self.front.api_is_down = self.front.git_is_down = False

    def fail_next(
        self, times=1, matching="", after=False, status=502, message="Server Error", headers=()
    ):
        """Fail the next API requests that have `matching` in "METHOD /path".

        With `after`, the forge carries each out first.
        """
        response = json_response(status, {"message": message}, headers)
        self.front.failures += [Failure(response, matching, after)] * times

    def rate_limit(self, seconds, secondary=False, times=1, matching=""):
        """Turn the next API requests down, and say that the limit lasts this long."""
        if secondary:
            message, headers = "You have exceeded a secondary rate limit.", {"Retry-After": seconds}
        else:
            reset = int(time.time()) + seconds
            message = "API rate limit exceeded."
            headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": reset}
        self.fail_next(times, matching, status=403, message=message, headers=headers)
