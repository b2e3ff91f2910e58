"""What relay needs of a forge, in terms that GitHub and Gitea share."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import Literal, NamedTuple

from relay.errors import Refused


class ForgeFailed(Refused):
    """The forge could not be reached, or turned a request down."""


Verdict = Literal["approved", "changes requested", "commented"]
IssueState = Literal["open", "closed"]


class Issue(NamedTuple):
    """An open issue. Its title and text may be anyone's."""

    number: int
    title: str
    text: str
    url: str
    # The links of the open issues that block it, which may be in other repositories.
    blocked_by: tuple[str, ...] = ()
    # Why the label does not show that a maintainer wants this text worked on; empty if it does.
    doubt: str = ""


class Proposal(NamedTuple):
    """The parts of a pull request that relay writes."""

    title: str
    body: str
    base: str
    is_draft: bool = False


class PullRequest(NamedTuple):
    """A pull request from one of the repository's own branches."""

    number: int
    url: str
    branch: str
    proposal: Proposal
    state: Literal["open", "merged", "closed"]
    # The newest commit that it has, or had when it was merged or closed.
    head: str
    # The commit that merging it put on its base.
    merged_as: str = ""


class Comment(NamedTuple):
    """A comment on a pull request or, with a `path`, on a line of its changes."""

    id: int
    author: str
    text: str
    path: str = ""
    line: int = 0


class Review(NamedTuple):
    """A review that was submitted and has not been dismissed."""

    id: int
    author: str
    verdict: Verdict
    text: str
    comments: tuple[Comment, ...] = ()


class Forge(ABC):
    """One repository on a forge. Lists are whole, however many pages they take.

    Every method raises `ForgeFailed` if the forge cannot be reached or turns the request down.
    """

    @abstractmethod
    def issues(self, label: str) -> list[Issue]:
        """Return the open issues that have a label, oldest first."""

    @abstractmethod
    def issue_states(self, numbers: Collection[int]) -> dict[int, IssueState]:
        """Return the state of each of these issues that the repository has."""

    @abstractmethod
    def close_issue(self, number: int) -> None:
        """Close an issue."""

    @abstractmethod
    def pull_requests(self, branch: str) -> list[PullRequest]:
        """Return the pull requests from a branch, newest first, also if that branch is deleted."""

    @abstractmethod
    def open(self, branch: str, proposal: Proposal) -> PullRequest:
        """Open a pull request from a branch that has been pushed."""

    @abstractmethod
    def update(self, request: PullRequest, proposal: Proposal) -> PullRequest:
        """Change the parts of an open pull request that differ from the proposal."""

    @abstractmethod
    def reviews(self, request: PullRequest) -> list[Review]:
        """Return its reviews, oldest first."""

    @abstractmethod
    def comments(self, request: PullRequest) -> list[Comment]:
        """Return the comments that belong to no review, oldest first."""

    @abstractmethod
    def may_write(self, login: str) -> bool:
        """Whether someone has write access to the repository."""
