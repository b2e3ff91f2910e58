"""A repository on GitHub or GitHub Enterprise."""

from collections import defaultdict
from urllib.parse import quote

from relay.caching import cached_property
from relay.forge import doubt
from relay.forge.address import Address
from relay.forge.api import Json, RequestFailed
from relay.forge.base import Comment, Issue, Proposal, PullRequest, Review, Verdict
from relay.forge.github_api import GitHubApi
from relay.forge.proposals import plain_text, with_draft_prefix
from relay.forge.rest_forge import (
    RestForge,
    changed_fields,
    is_from_own_branch,
    is_label,
    login_of,
    read_pull_request,
)

_VERDICTS: dict[str, Verdict] = {
    "APPROVED": "approved",
    "CHANGES_REQUESTED": "changes requested",
    "COMMENTED": "commented",
}
# REST can neither show who edited an issue's text, nor change whether a request is a draft.
_TEXT_EDITS = """query($id: ID!) { node(id: $id) { ... on Issue {
  lastEditedAt editor { login }
  userContentEdits(first: 100) { nodes { editedAt editor { login } } }
} } }"""
_MAKE_DRAFT = """mutation($id: ID!) {
  convertPullRequestToDraft(input: {pullRequestId: $id}) { pullRequest { isDraft } }
}"""
_MAKE_READY = """mutation($id: ID!) {
  markPullRequestReadyForReview(input: {pullRequestId: $id}) { pullRequest { isDraft } }
}"""


class GitHub(RestForge):
    _api: GitHubApi

    def __init__(self, address: Address) -> None:
        super().__init__(GitHubApi(address))
        self._access_by_login: dict[str, str] = {}

    def issues(self, label: str) -> list[Issue]:
        return [
            Issue(
                one["number"],
                one["title"],
                plain_text(one["body"]),
                one["html_url"],
                self._open_blockers(f"issues/{one['number']}/dependencies/blocked_by"),
                self._doubt(one, label),
            )
            for one in self._labelled_issues(label)
        ]

    def pull_requests(self, branch: str) -> list[PullRequest]:
        found = {
            # The list does not say who merged one.
            one["number"]: self._api.get(f"pulls/{one['number']}") if one["merged_at"] else one
            for one in self._api.pages("pulls", state="all", head=f"{self._owner}:{branch}")
            if is_from_own_branch(one) and one["head"]["ref"] == branch
        }
        return [read_pull_request(found[number], branch) for number in sorted(found, reverse=True)]

    def reviews(self, request: PullRequest) -> list[Review]:
        listed = self._api.pages(f"pulls/{request.number}/reviews")
        submitted = [one for one in listed if one["state"] in _VERDICTS]
        comments = self._line_comments(request) if submitted else {}
        return [
            Review(
                one["id"],
                login_of(one["user"]),
                _VERDICTS[one["state"]],
                plain_text(one["body"]),
                tuple(comments.get(one["id"], ())),
            )
            for one in sorted(submitted, key=lambda one: one["submitted_at"])
        ]

    def may_write(self, login: str) -> bool:
        return self._access(login) == "write"

    def _create(self, branch: str, proposal: Proposal) -> Json:
        fields = {"head": branch, "base": proposal.base, "body": proposal.body}
        try:
            native = {"title": proposal.title, "draft": proposal.is_draft}
            created: Json = self._api.post("pulls", fields | native)
        except RequestFailed as failure:
            if "draft pull requests are not supported" not in failure.answer.reason.lower():
                raise
            created = self._api.post("pulls", fields | {"title": with_draft_prefix(proposal)})
        return created

    def _edit(self, request: PullRequest, proposal: Proposal) -> Json:
        path = f"pulls/{request.number}"
        # `request` does not tell a real draft from one that has only the prefix.
        current: Json = self._api.get(path)
        if proposal.is_draft and not current["draft"]:
            current["draft"] = self._make_draft(current["node_id"])
        fields = changed_fields(request, proposal)
        title = proposal.title if current["draft"] else with_draft_prefix(proposal)
        if title != current["title"]:
            fields["title"] = title
        if fields:
            current = self._api.patch(path, fields)
        # Last, so that the reviewers whom this notifies find the new text.
        if current["draft"] and not proposal.is_draft:
            self._api.graphql(_MAKE_READY, id=current["node_id"])
            current["draft"] = False
        return current

    def _make_draft(self, node_id: str) -> bool:
        """Turn a pull request into a draft. Return False if the repository or token cannot."""
        try:
            self._api.graphql(_MAKE_DRAFT, id=node_id)
        except RequestFailed as failure:
            if failure.answer.status in (403, 422):
                return False
            raise
        return True

    @cached_property
    def _owner(self) -> str:
        """The repository's owner now. A remote's URL still works after a transfer or a rename."""
        return login_of(self._api.get("")["owner"])

    def _line_comments(self, request: PullRequest) -> dict[int, list[Comment]]:
        """Return the comments on lines, by the id of their review."""
        comments = defaultdict(list)
        for one in self._api.pages(f"pulls/{request.number}/comments"):
            # `line` is null once a push has changed that line. Both are, on a whole file.
            line = one.get("line") or one.get("original_line") or 0
            comments[one["pull_request_review_id"]].append(
                Comment(
                    one["id"], login_of(one["user"]), plain_text(one["body"]), one["path"], line
                )
            )
        return comments

    def _doubt(self, issue: Json, label: str) -> str:
        labelling = None
        edits: list[doubt.Edit] = []
        events = self._api.pages(f"issues/{issue['number']}/events")
        for event in sorted(events, key=lambda one: (one["created_at"], one["id"])):
            if event["event"] == "labeled" and is_label(event["label"], label):
                labelling = event
                edits.clear()
            elif event["event"] == "renamed":
                edits.append(doubt.Edit("title", login_of(event["actor"])))
        if labelling is None:
            return doubt.UNRECORDED_LABEL
        labeller = login_of(labelling["actor"])
        if self._access(labeller) not in ("triage", "write"):
            return doubt.doubt_about_labeller(labeller)
        edits += self._text_edits(issue["node_id"], since=labelling["created_at"])
        return doubt.doubt_about_edits(edits, self.may_write)

    def _text_edits(self, node_id: str, since: str) -> list[doubt.Edit]:
        issue = self._api.graphql(_TEXT_EDITS, id=node_id)["node"]
        history = (issue["userContentEdits"] or {}).get("nodes") or []
        last = {"editedAt": issue["lastEditedAt"], "editor": issue["editor"]}
        return [
            doubt.Edit("text", login_of(one["editor"]))
            for one in [last, *history]
            # Times are in UTC and whole seconds. An edit in the same second may be the later.
            if one and one["editedAt"] and one["editedAt"] >= since
        ]

    def _access(self, login: str) -> str:
        """Return "write", "triage" or "none"."""
        if login not in self._access_by_login:
            self._access_by_login[login] = self._ask_for_access(login) if login else "none"
        return self._access_by_login[login]

    def _ask_for_access(self, login: str) -> str:
        try:
            # This needs only the `metadata` permission, which a workflow's token always has.
            access = self._api.get(f"collaborators/{quote(login, safe='')}/permission")
        except RequestFailed as failure:
            if failure.answer.status == 404:  # An app, or an account that is gone.
                return "none"
            raise
        # `permission` gives the role "maintain" as "write", and "triage" as "read".
        if access["permission"] in ("write", "admin"):
            return "write"
        powers = (access.get("user") or {}).get("permissions") or {}
        return "triage" if powers.get("triage") or access.get("role_name") == "triage" else "none"
