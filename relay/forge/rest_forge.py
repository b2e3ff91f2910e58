"""What GitHub and Gitea do alike, since Gitea's API is modelled on GitHub's."""

from abc import abstractmethod
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice

from relay.forge.api import Api, Json, RequestFailed
from relay.forge.base import Comment, Forge, ForgeFailed, IssueState, Proposal, PullRequest
from relay.forge.proposals import normalized, plain_text, split_draft_prefix

# Beyond so many listed issues for each that is sought, asking for them one by one is quicker.
_LISTED_FOR_EACH = 20


class RestForge(Forge):
    def __init__(self, api: Api) -> None:
        self._api = api

    @abstractmethod
    def _create(self, branch: str, proposal: Proposal) -> Json:
        """Ask once for a new pull request, and return it."""

    @abstractmethod
    def _edit(self, request: PullRequest, proposal: Proposal) -> Json:
        """Make a pull request match a proposal, and return it."""

    def issue_states(self, numbers: Collection[int]) -> dict[int, IssueState]:
        states: dict[int, IssueState] = {}
        # Most are open, and one page of the list tells of many.
        for issue in islice(
            self._api.pages("issues", state="open"), _LISTED_FOR_EACH * len(numbers)
        ):
            if issue["number"] in numbers:
                states[issue["number"]] = "open"
            if len(states) == len(numbers):
                break
        for number in set(numbers) - set(states):
            try:
                states[number] = self._api.get(f"issues/{number}")["state"]
            except RequestFailed as failure:
                if failure.answer.status not in (404, 410):  # It was deleted.
                    raise
        return states

    def close_issue(self, number: int) -> None:
        self._api.patch(f"issues/{number}", {"state": "closed"})

    def open(self, branch: str, proposal: Proposal) -> PullRequest:
        # A forge would accept a second request from the branch if it had another base.
        if existing := self._open_request(branch):
            return existing
        try:
            return read_pull_request(self._create(branch, normalized(proposal)), branch)
        except RequestFailed:
            # The request may have been made after all, or another machine may have been first.
            with suppress(ForgeFailed):
                if existing := self._open_request(branch):
                    return existing
            raise

    def update(self, request: PullRequest, proposal: Proposal) -> PullRequest:
        request = request._replace(proposal=normalized(request.proposal))
        if request.proposal == normalized(proposal):
            return request
        return read_pull_request(self._edit(request, normalized(proposal)), request.branch)

    def comments(self, request: PullRequest) -> list[Comment]:
        return [
            Comment(one["id"], login_of(one["user"]), plain_text(one["body"]))
            for one in self._api.pages(f"issues/{request.number}/comments")
        ]

    def _open_request(self, branch: str) -> PullRequest | None:
        return next((one for one in self.pull_requests(branch) if one.state == "open"), None)

    def _labelled_issues(self, label: str, **query: str) -> Iterator[Json]:
        """Yield the open issues that have a label, oldest first."""
        # Both forges would read a comma as the start of a second label.
        if "," not in label:
            query["labels"] = label
        found = {one["number"]: one for one in self._api.pages("issues", state="open", **query)}
        for _, issue in sorted(found.items()):
            # Gitea ignores a label that it does not know. GitHub lists pull requests too.
            has_label = any(is_label(one, label) for one in issue["labels"] or [])
            if has_label and not issue.get("pull_request"):
                yield issue

    def _open_blockers(self, path: str) -> tuple[str, ...]:
        """Return the links of the open issues in a list of blockers."""
        try:
            return tuple(one["html_url"] for one in self._api.pages(path) if one["state"] == "open")
        except RequestFailed as failure:
            if failure.answer.status == 404:  # Dependencies are turned off, or the server is old.
                return ()
            raise


def read_pull_request(data: Json, branch: str) -> PullRequest:
    """Return the pull request that a forge's JSON describes."""
    title, has_prefix = split_draft_prefix(data["title"])
    is_draft = has_prefix or bool(data.get("draft"))
    proposal = Proposal(title, plain_text(data["body"]), data["base"]["ref"], is_draft)
    request = PullRequest(
        data["number"], data["html_url"], branch, proposal, data["state"], data["head"]["sha"]
    )
    # Until then, GitHub's `merge_commit_sha` is only a trial merge.
    if not data.get("merged_at"):
        return request
    return request._replace(state="merged", merged_as=data.get("merge_commit_sha") or "")


def is_from_own_branch(data: Json) -> bool:
    """Whether a pull request comes from the repository itself, and not from a fork."""
    source = data["head"].get("repo")  # None once a fork is deleted.
    return bool(source) and source["id"] == data["base"]["repo"]["id"]


def changed_fields(request: PullRequest, proposal: Proposal) -> Json:
    """Return the body and the base of a proposal, as far as they are not the request's already."""
    fields = {}
    if proposal.body != request.proposal.body:
        fields["body"] = proposal.body
    if proposal.base != request.proposal.base:
        fields["base"] = proposal.base
    return fields


def login_of(user: Json | None) -> str:
    """Return a user's login, or an empty string for a deleted account."""
    return str(user["login"]) if user else ""


def is_label(label: Json | None, name: str) -> bool:
    return label is not None and str(label["name"]).casefold() == name.casefold()
