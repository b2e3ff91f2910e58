"""A repository on a real Gitea."""

from contextlib import contextmanager
from itertools import count

from forges.site import Site

_EVENTS = {
    "approved": "APPROVED",
    "changes requested": "REQUEST_CHANGES",
    "commented": "COMMENT",
    "pending": "PENDING",
}
_serial_numbers = count(1)


class GiteaSite(Site):
    """A public repository, so a browser can look at `web_url` and git can fetch with no token."""

    kind = "gitea"
    token_variable = "GITEA_TOKEN"
    api_root = "/api/v1"

    def __init__(self, server):
        name = f"shop-{next(_serial_numbers)}"
        super().__init__(server.front, name, dict(server.tokens))
        self.server = server
        self._labels = {}
        self.api("POST", "/user/repos", {"name": name, "default_branch": "main"})
        self.api("PUT", "collaborators/bot", {"permission": "write"})

    def __exit__(self, *_):
        self.front.reset()

    def settle(self):
        self.server.finish_background_work()

    def add_issue(self, title, text="", labels=(), blocked_by=(), by="maintainer"):
        issue = {"title": title, "body": text, "labels": [self._label_id(one) for one in labels]}
        with self._as_a_template(needed=by == "stranger" and labels):
            number = self.api("POST", "issues", issue, by)["number"]
        owner, name = self.repository.split("/")
        for blocker in blocked_by:
            dependency = {"owner": owner, "repo": name, "index": blocker}
            self.api("POST", f"issues/{number}/dependencies", dependency)
        return number

    @contextmanager
    def _as_a_template(self, needed):
        """Let the stranger put labels on for a moment. The API has no issue templates."""
        if needed:
            self.api("PUT", "collaborators/stranger", {"permission": "write"})
        yield
        if needed:
            self.api("DELETE", "collaborators/stranger")

    def add_label(self, number, label, by="maintainer"):
        super().add_label(number, self._label_id(label), by)

    def remove_label(self, number, label, by="maintainer"):
        self.api("DELETE", f"issues/{number}/labels/{self._label_id(label)}", by=by)

    def _label_id(self, name):
        if name not in self._labels:
            self._labels[name] = self.api("POST", "labels", {"name": name, "color": "#00aa00"})[
                "id"
            ]
        return self._labels[name]

    def request(self, number):
        request = super().request(number)
        if request.state == "open":
            return request
        # Gitea's own `head` goes on following the branch.
        return request._replace(
            head=self.api("GET", f"git/refs/pull/{number}/head")[0]["object"]["sha"]
        )

    def _review_fields(self, verdict, path, line, comment):
        comments = [{"path": path, "new_position": line, "body": comment}] if path else []
        return {"event": _EVENTS[verdict], "comments": comments}

    def dismiss_review(self, number, review, by="maintainer"):
        self.api("POST", f"pulls/{number}/reviews/{review}/dismissals", {"message": "No"}, by)

    def mark_ready(self, number, by="maintainer"):
        self.api("PATCH", f"pulls/{number}", {"title": self.request(number).proposal.title}, by)

    def merge(self, number, method="merge", delete_branch=False, by="maintainer"):
        self.settle()
        options = {"Do": method, "delete_branch_after_merge": delete_branch}
        self.api("POST", f"pulls/{number}/merge", options, by)
        self.settle()

    def is_mergeable(self, number):
        self.settle()
        return self.api("GET", f"pulls/{number}")["mergeable"]

    def changed_files(self, number):
        self.settle()
        return super().changed_files(number)
