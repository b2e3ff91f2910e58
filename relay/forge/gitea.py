"""A repository on Gitea or Forgejo."""

import threading
from itertools import takewhile

from relay.forge import doubt
from relay.forge.address import Address
from relay.forge.api import Json, RequestFailed
from relay.forge.base import Comment, Issue, Proposal, PullRequest, Review, Verdict
from relay.forge.gitea_access import GiteaAccess
from relay.forge.gitea_api import GiteaApi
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
    "REQUEST_CHANGES": "changes requested",
    "COMMENT": "commented",
}


class Gitea(RestForge):
    def __init__(self, address: Address) -> None:
        super().__init__(GiteaApi(address))
        self._access = GiteaAccess(self._api)
        # The branch of each pull request that has been seen, by number. None for a fork's.
        self._branches: dict[int, str | None] = {}
        self._branches_lock = threading.Lock()

    def issues(self, label: str) -> list[Issue]:
        return [
            Issue(
                one["number"],
                one["title"],
                plain_text(one["body"]),
                one["html_url"],
                self._open_blockers(f"issues/{one['number']}/dependencies"),
                self._doubt(one, label),
            )
            for one in self._labelled_issues(label, type="issues")
        ]

    def pull_requests(self, branch: str) -> list[PullRequest]:
        return [self._pull_request(number, branch) for number in self._numbers_of_requests(branch)]

    def reviews(self, request: PullRequest) -> list[Review]:
        path = f"pulls/{request.number}/reviews"
        return [
            Review(
                one["id"],
                login_of(one["user"]),
                _VERDICTS[one["state"]],
                plain_text(one["body"]),
                self._line_comments(f"{path}/{one['id']}") if one["comments_count"] else (),
            )
            for one in self._api.pages(path)
            if one["state"] in _VERDICTS and not one["dismissed"]
        ]

    def may_write(self, login: str) -> bool:
        return self._access.may_write(login)

    def _create(self, branch: str, proposal: Proposal) -> Json:
        fields = {"title": with_draft_prefix(proposal), "body": proposal.body}
        created: Json = self._api.post("pulls", {**fields, "head": branch, "base": proposal.base})
        return created

    def _edit(self, request: PullRequest, proposal: Proposal) -> Json:
        fields = changed_fields(request, proposal)
        if with_draft_prefix(proposal) != with_draft_prefix(request.proposal):
            fields["title"] = with_draft_prefix(proposal)
        edited: Json = self._api.patch(f"pulls/{request.number}", fields)
        return edited

    def _pull_request(self, number: int, branch: str) -> PullRequest:
        request = read_pull_request(self._api.get(f"pulls/{number}"), branch)
        if request.state == "open":
            return request
        # Gitea gives the branch's tip as the head even now. Only this ref stays where it was.
        try:
            refs = self._api.get(f"git/refs/pull/{number}/head")
        except RequestFailed as failure:
            if failure.answer.status == 404:  # Someone has cleaned the repository up.
                return request
            raise
        return request._replace(head=refs[0]["object"]["sha"])

    def _numbers_of_requests(self, branch: str) -> list[int]:
        """Return the numbers of a branch's pull requests, newest first.

        Gitea cannot list them by branch. So the first call reads the whole list, which comes
        newest first, and later calls read only as far as the first one that is known.
        """
        with self._branches_lock:
            known = self._branches
            listed = self._api.pages("pulls", state="all", limit=5 if known else 50)
            # All at once: after a failure halfway, the older ones would never be read.
            known |= {
                # `ref` no longer names the branch once that is deleted, but `label` does.
                one["number"]: one["head"]["label"] if is_from_own_branch(one) else None
                for one in takewhile(lambda one: one["number"] not in known, listed)
            }
            return sorted((number for number in known if known[number] == branch), reverse=True)

    def _line_comments(self, review_path: str) -> tuple[Comment, ...]:
        comments = (
            Comment(
                one["id"],
                login_of(one["user"]),
                plain_text(one["body"]),
                one["path"],
                # These are lines of the new file and, for a removed line, of the old one.
                one["position"] or one["original_position"],
            )
            for one in self._api.get(f"{review_path}/comments")
        )
        return tuple(sorted(comments))

    def _doubt(self, issue: Json, label: str) -> str:
        """Return why an issue's label may not stand for its text as it is now, if it may not."""
        labelling = None
        edits: list[doubt.Edit] = []
        for event in self._api.pages(f"issues/{issue['number']}/timeline"):
            # The body is "1" if the label was put on, and empty if it was taken off.
            if event["type"] == "label" and event["body"] and is_label(event["label"], label):
                labelling = event
                edits.clear()
            elif event["type"] == "change_title":
                edits.append(doubt.Edit("title", login_of(event["user"])))
        if labelling is None:
            return doubt.UNRECORDED_LABEL
        if not self.may_write(labeller := login_of(labelling["user"])):
            return doubt.doubt_about_labeller(labeller)
        if about_the_title := doubt.doubt_about_edits(edits, self.may_write):
            return about_the_title
        # The API lists no edit of the text. It only moves `updated_at`, as a comment does too.
        is_untouched = issue["updated_at"] == labelling["created_at"]
        if is_untouched or self._access.only_writers_may_edit(login_of(issue["user"])):
            return ""
        return doubt.UNSEEN_EDITS
