"""The issues and pull requests of the stand-in for GitHub, and the rules that they follow."""

import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import count

from forges.bare_repository import Conflict

DEFAULT_BRANCH = "main"
_CLOSING_KEYWORD = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)", re.I)
_REVIEW_STATES = {
    "APPROVE": "APPROVED",
    "REQUEST_CHANGES": "CHANGES_REQUESTED",
    "COMMENT": "COMMENTED",
    None: "PENDING",
}


class ApiError(Exception):
    def __init__(self, status, message, **more):
        self.status = status
        self.body = {"message": message, "status": str(status), **more}


def invalid(message=None, field=None):
    """Return GitHub's error for a request that breaks a rule, or has a wrong field."""
    error = (
        {"code": "custom", "message": message} if message else {"code": "invalid", "field": field}
    )
    return ApiError(422, "Validation Failed", errors=[{"resource": "PullRequest", **error}])


@dataclass
class Issue:
    number: int
    author: str
    title: str
    body: str
    state: str = "open"
    labels: list = field(default_factory=list)
    blocked_by: list = field(default_factory=list)
    # These three are kept as the API gives them.
    comments: list = field(default_factory=list)
    events: list = field(default_factory=list)
    text_edits: list = field(default_factory=list)


@dataclass
class Pull(Issue):
    branch: str = ""
    base: str = ""
    head: str = ""
    base_commit: str = ""
    is_draft: bool = False
    is_from_fork: bool = False
    merged_as: str = ""
    merged_by: str = ""
    merged_at: str | None = None
    reviews: list = field(default_factory=list)
    line_comments: list = field(default_factory=list)


class GitHubRepository:
    def __init__(self, bare):
        self.bare = bare
        self.roles = {"maintainer": "admin", "bot": "write", "stranger": "read"}
        self.has_drafts = True
        # Issues and pull requests share their numbers.
        self.issues = {}
        self._ids = count(1000)

    def record(self, **fields):
        """Return a new record. Each is a second younger than the last, so none are tied."""
        number = next(self._ids)
        time = datetime(2026, 1, 1) + timedelta(seconds=number)
        return {"id": number, "created_at": f"{time.isoformat()}Z", **fields}

    def may_write(self, user):
        return self.roles[user] in ("write", "maintain", "admin")

    def pulls(self, state="all"):
        pulls = [one for one in self.issues.values() if isinstance(one, Pull)]
        return [one for one in pulls if state in ("all", one.state)]

    def add_issue(self, user, title, body):
        issue = Issue(len(self.issues) + 1, user, title, body)
        self.issues[issue.number] = issue
        return issue

    def add_label(self, user, issue, label):
        if label not in issue.labels:
            issue.labels.append(label)
            self._log(user, issue, "labeled", label={"name": label})

    def remove_label(self, user, issue, label):
        issue.labels.remove(label)
        self._log(user, issue, "unlabeled", label={"name": label})

    def _log(self, user, issue, event, **details):
        issue.events.append(self.record(actor={"login": user}, event=event, **details))

    def edit(self, user, issue, fields):
        if user != issue.author and not self.may_write(user):
            raise ApiError(403, "Must have push access to repository")
        _check_lengths(fields)
        if "base" in fields:
            self._retarget(issue, fields["base"])
        if fields.get("state", issue.state) != issue.state:
            if isinstance(issue, Pull) and fields["state"] == "open":
                self._check_reopening(issue)
            issue.state = fields["state"]
        if fields.get("title", issue.title) != issue.title:
            self._log(user, issue, "renamed", rename={"from": issue.title, "to": fields["title"]})
            issue.title = fields["title"]
        if fields.get("body", issue.body) != issue.body:
            issue.body = fields["body"]
            edit = {"editedAt": self.record()["created_at"], "editor": {"login": user}}
            issue.text_edits.insert(0, edit)
        self.follow_branches(user)

    def add_pull(self, user, fields):
        _check_lengths(fields)
        branch, base = fields["head"].rpartition(":")[2], fields["base"]
        branches = self.bare.branches()
        if branch not in branches:
            raise invalid(field="head")
        self._check_pair(branch, branches[branch], base)
        if fields.get("draft") and not self.has_drafts:
            raise invalid("Draft pull requests are not supported in this repository.")
        pull = Pull(len(self.issues) + 1, user, fields["title"], fields.get("body", ""))
        pull.branch, pull.base, pull.is_draft = branch, base, fields.get("draft", False)
        self.issues[pull.number] = pull
        self.follow_branches(user)
        return pull

    def _check_pair(self, branch, head, base):
        """Refuse a branch and a base that cannot have a new pull request."""
        branches = self.bare.branches()
        if base not in branches:
            raise invalid(field="base")
        if any((one.branch, one.base) == (branch, base) for one in self._own_open_pulls()):
            raise invalid(f"A pull request already exists for maintainer:{branch}.")
        if self.bare.contains(branches[base], head):
            raise invalid(f"No commits between {base} and {branch}")

    def _retarget(self, pull, base):
        if pull.state != "open":
            raise invalid("Cannot change the base branch of a closed pull request.")
        if base != pull.base:
            self._check_pair(pull.branch, pull.head, base)
            pull.base = base

    def _check_reopening(self, pull):
        tip = self.bare.branches().get(pull.branch)
        if pull.merged_as or not tip or not self.bare.contains(tip, pull.head):
            raise invalid("state cannot be changed. It was merged, or its branch is not as it was.")
        self._check_pair(pull.branch, tip, pull.base)

    def _own_open_pulls(self):
        return [one for one in self.pulls("open") if not one.is_from_fork]

    def add_review(self, user, pull, fields):
        state = _REVIEW_STATES[fields.get("event")]
        if user == pull.author and state in ("APPROVED", "CHANGES_REQUESTED"):
            action = "approve" if state == "APPROVED" else "request changes on"
            errors = [f"Review Can not {action} your own pull request"]
            raise ApiError(422, "Unprocessable Entity", errors=errors)
        changed = self.bare.changed_files(pull.base_commit, pull.head)
        if any(one["path"] not in changed for one in fields["comments"]):
            raise ApiError(422, "Unprocessable Entity", errors=["Path could not be resolved"])
        review = self.record(user={"login": user}, state=state, body=fields["body"])
        if state != "PENDING":
            review["submitted_at"] = review["created_at"]
        pull.reviews.append(review)
        for one in fields["comments"]:
            of_review = {"user": review["user"], "pull_request_review_id": review["id"]}
            pull.line_comments.append(self.record(**one, **of_review, original_line=one["line"]))
        return review

    def is_mergeable(self, pull):
        try:
            return pull.state == "open" and bool(self._merge_commit(pull, "merge"))
        except Conflict:
            return False

    def merge(self, user, pull, method, delete_branch):
        """Merge a pull request, and perhaps delete its branch as GitHub's own button does."""
        if not self.may_write(user):
            raise ApiError(404, "Not Found")
        if pull.is_draft or pull.state != "open":
            raise ApiError(405, "Pull Request is still a draft, or is closed")
        try:
            commit = self._merge_commit(pull, method)
        except Conflict as conflict:
            raise ApiError(405, "Pull Request is not mergeable") from conflict
        self.bare.git("update-ref", f"refs/heads/{pull.base}", commit)
        self._mark_merged(user, pull, commit)
        if delete_branch:
            # Only here do stacked requests move. A deletion by git or by the API closes them.
            for child in self.pulls("open"):
                if child.base == pull.branch:
                    child.base = pull.base
            self.bare.git("update-ref", "-d", f"refs/heads/{pull.branch}")
        self.follow_branches(user)

    def _merge_commit(self, pull, method):
        message = f"Merge pull request #{pull.number} from maintainer/{pull.branch}\n\n{pull.title}"
        if method == "squash":
            messages = self.bare.git(
                "log", "--reverse", "--format=* %B", f"{pull.base_commit}..{pull.head}"
            )
            message = f"{pull.title} (#{pull.number})\n\n{messages}"
        return self.bare.merged(pull.base_commit, pull.head, method, message)

    def _mark_merged(self, user, pull, commit):
        pull.state, pull.merged_as, pull.merged_by = "closed", commit, user
        pull.merged_at = self.record()["created_at"]
        if pull.base == DEFAULT_BRANCH:
            for number in map(int, _CLOSING_KEYWORD.findall(pull.body)):
                if number in self.issues:
                    self.issues[number].state = "closed"

    def follow_branches(self, user):
        """Bring each open pull request up to date after `user` may have moved a branch."""
        branches = self.bare.branches()
        for pull in self._own_open_pulls():
            if pull.branch not in branches or pull.base not in branches:
                pull.state = "closed"
                continue
            head, base = branches[pull.branch], branches[pull.base]
            if self.bare.contains(base, head):
                if head == pull.head:
                    self._mark_merged(user, pull, base)
                    continue
                pull.state = "closed"  # It was pushed back to where it has no commits of its own.
            if head != pull.head:
                self.bare.git("update-ref", f"refs/pull/{pull.number}/head", head)
                for comment in pull.line_comments:
                    comment["line"] = None  # Outdated. GitHub does so only if that line changed.
            pull.head, pull.base_commit = head, base


def _check_lengths(fields):
    for name, most in {"title": 256, "body": 65536}.items():
        if len(fields.get(name, "")) > most:
            raise invalid(f"{name} is too long (maximum is {most} characters)")
