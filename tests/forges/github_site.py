"""A repository on a stand-in for GitHub, which the real `gh` talks to."""

import json
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from forges.bare_repository import BareRepository
from forges.front import Front
from forges.github_repository import ApiError, GitHubRepository
from forges.github_stand_in import GitHubStandIn
from forges.site import PEOPLE, Site, SiteRefused

_EVENTS = {
    "approved": "APPROVE",
    "changes requested": "REQUEST_CHANGES",
    "commented": "COMMENT",
    "pending": None,
}


class GitHubSite(Site):
    """A private repository, so git needs a token even to fetch."""

    kind = "github"
    # gh uses GH_TOKEN only for the hosts that GitHub runs itself.
    token_variable = "GH_ENTERPRISE_TOKEN"
    api_root = "/api/v3"

    def __init__(self):
        self._folder = tempfile.TemporaryDirectory(prefix="github-")
        tokens = {name: f"dummy-token-of-{name}" for name in PEOPLE}
        self.state = GitHubRepository(BareRepository(Path(self._folder.name, "shop.git")))
        self.stand_in = GitHubStandIn(self.state, "maintainer/shop", tokens)
        super().__init__(Front(self.stand_in), "shop", tokens)
        self.stand_in.address = self.front.address

    def __exit__(self, *_):
        self.front.stop()
        with self.stand_in.lock:
            self._folder.cleanup()

    @property
    def environment(self):
        return super().environment | {
            "GH_CONFIG_DIR": str(Path(self._folder.name, "gh")),
            "XDG_STATE_HOME": str(Path(self._folder.name, "state")),
            "GH_NO_UPDATE_NOTIFIER": "1",
            "GH_NO_EXTENSION_UPDATE_NOTIFIER": "1",
            "GH_TELEMETRY": "false",
        }

    def settle(self):
        """Return at once: the stand-in acts on a push before it answers."""

    @contextmanager
    def _in_the_browser(self):
        """Do what people can do on GitHub's pages, but not through its REST API."""
        with self.stand_in.lock:
            try:
                yield self.state
            except ApiError as error:
                raise SiteRefused(error.status, json.dumps(error.body)) from error

    def add_issue(self, title, text="", labels=(), blocked_by=(), by="maintainer"):
        with self._in_the_browser() as state:
            issue = state.add_issue(by, title, text)
            issue.blocked_by += blocked_by
            for label in labels:
                state.add_label(by, issue, label)
            return issue.number

    def remove_label(self, number, label, by="maintainer"):
        self.api("DELETE", f"issues/{number}/labels/{quote(label)}", by=by)

    def _review_fields(self, verdict, path, line, comment):
        comments = [{"path": path, "line": line, "body": comment}] if path else []
        return {"event": _EVENTS[verdict], "comments": comments}

    def dismiss_review(self, number, review, by="maintainer"):
        self.api("PUT", f"pulls/{number}/reviews/{review}/dismissals", {"message": "No"}, by)

    def mark_ready(self, number, by="maintainer"):
        self.api("PATCH", f"pulls/{number}", {"title": self.request(number).proposal.title}, by)
        with self._in_the_browser() as state:
            state.issues[number].is_draft = False

    def merge(self, number, method="merge", delete_branch=False, by="maintainer"):
        with self._in_the_browser() as state:
            state.merge(by, state.issues[number], method, delete_branch)

    def is_mergeable(self, number):
        with self._in_the_browser() as state:
            return state.is_mergeable(state.issues[number])
