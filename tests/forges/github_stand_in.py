"""Answer git and `gh` as GitHub Enterprise Server documents, for one private repository."""

import base64
import json
import re
import threading
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from forges.front import Response, json_response
from forges.github_repository import DEFAULT_BRANCH, ApiError, Pull

# Small, so that a few items already take several pages.
PAGE_SIZE = 3
_REPOSITORY = {"id": 1, "owner": {"login": "maintainer"}, "default_branch": DEFAULT_BRANCH}
_FORK = {"id": 2, "owner": {"login": "maintainer"}}
_ROUTES = []


class Call(NamedTuple):
    user: str
    query: dict
    body: dict


def route(method, pattern, status=200):
    """Have a method answer a path in the repository. `N` in it passes an issue or pull request."""

    def register(answer):
        _ROUTES.append(
            (method, re.compile(pattern.replace("N", r"(?P<number>\d+)")), status, answer)
        )
        return answer

    return register


class GitHubStandIn:
    def __init__(self, repository, name, tokens):
        self.repository = repository
        self.name = name
        self.tokens = tokens
        self.has_dependencies = True
        self.lock = threading.RLock()
        # Its own address, which is known once the front listens.
        self.address = ""

    def __call__(self, request):
        with self.lock:
            user = self._user(request.headers.get("authorization", ""))
            if not request.path.startswith("/api/"):
                return self._serve_git(request, user)
            try:
                return self._serve_api(request, user)
            except ApiError as error:
                return json_response(error.status, error.body)

    def _user(self, authorization):
        scheme, _, token = authorization.partition(" ")
        if scheme == "Basic":
            token = base64.b64decode(token).decode().partition(":")[2]
        return next((user for user, own in self.tokens.items() if own == token), None)

    def _serve_git(self, request, user):
        if not user:
            return Response(401, [("WWW-Authenticate", 'Basic realm="GitHub"')])
        if not request.path.startswith(f"/{self.name}.git/"):
            return Response(404, [])
        is_push = request.path.endswith("git-receive-pack")
        if is_push and not self.repository.may_write(user):
            return Response(403, [])
        response = self.repository.bare.serve(request, user)
        if is_push and request.method == "POST":
            self.repository.follow_branches(user)
        return response

    def _serve_api(self, request, user):
        if not user:
            raise ApiError(401, "Bad credentials")
        url = urlsplit(request.path)
        call = Call(user, dict(parse_qsl(url.query)), json.loads(request.body or "{}"))
        if url.path == "/api/graphql":
            return json_response(200, self._graphql(call))
        path = url.path.removeprefix(f"/api/v3/repos/{self.name}")
        for method, pattern, status, answer in _ROUTES:
            if method == request.method and (match := pattern.fullmatch(path)):
                arguments = [unquote(one) for one in match.groups()]
                if "number" in pattern.groupindex:
                    arguments[0] = self._find(int(arguments[0]), path.startswith("/pulls"))
                data = answer(self, call, *arguments)
                if isinstance(data, list) and method == "GET":
                    return self._page(data, path, call.query)
                return json_response(status, data)
        raise ApiError(404, "Not Found")

    def _find(self, number, must_be_pull):
        issue = self.repository.issues.get(number)
        if not issue or (must_be_pull and not isinstance(issue, Pull)):
            raise ApiError(404, "Not Found")
        return issue

    def _page(self, items, path, query):
        page, size = int(query.get("page", 1)), min(int(query.get("per_page", 30)), PAGE_SIZE)
        last = -(-len(items) // size)
        pages = {"prev": page - 1} if page > 1 else {}
        if page < last:
            pages |= {"next": page + 1, "last": last}
        url = f"{self.address}/api/v3/repositories/1{path}"
        links = [
            f'<{url}?{urlencode(query | {"page": n})}>; rel="{rel}"' for rel, n in pages.items()
        ]
        headers = {"Link": ", ".join(links)} if links else {}
        return json_response(200, items[(page - 1) * size : page * size], headers)

    def _graphql(self, call):
        """Answer the three operations that relay uses. It does not check their syntax."""
        query = call.body["query"]
        issue = self.repository.issues[int(call.body["variables"]["id"].removeprefix("node_"))]
        if "userContentEdits" in query:
            last = issue.text_edits[0] if issue.text_edits else {}
            node = {"lastEditedAt": last.get("editedAt"), "editor": last.get("editor")}
            return {"data": {"node": node | {"userContentEdits": {"nodes": issue.text_edits}}}}
        mutation = re.search("convertPullRequestToDraft|markPullRequestReadyForReview", query)[0]
        to_draft = mutation == "convertPullRequestToDraft"
        if not self.repository.may_write(call.user):
            error = {"type": "FORBIDDEN", "message": "Resource not accessible by integration"}
        elif to_draft and not self.repository.has_drafts:
            error = {"type": "UNPROCESSABLE", "message": "Draft pull requests are not supported"}
        else:
            issue.is_draft = to_draft
            return {"data": {mutation: {"pullRequest": {"isDraft": to_draft}}}}
        return {"data": {mutation: None}, "errors": [error]}

    def _issue_json(self, issue):
        is_pull = isinstance(issue, Pull)
        url = f"{self.address}/{self.name}/{'pull' if is_pull else 'issues'}/{issue.number}"
        return {
            "id": 500 + issue.number,
            "node_id": f"node_{issue.number}",
            "number": issue.number,
            "html_url": url,
            "user": {"login": issue.author},
            "title": issue.title,
            "body": issue.body or None,
            "state": issue.state,
            "labels": [{"name": name} for name in issue.labels],
            **({"pull_request": {"html_url": url}} if is_pull else {}),
        }

    def _listed_pull_json(self, pull):
        source = _FORK if pull.is_from_fork else _REPOSITORY
        label = f"maintainer:{pull.branch}"
        return self._issue_json(pull) | {
            "draft": pull.is_draft,
            "head": {"label": label, "ref": pull.branch, "sha": pull.head, "repo": source},
            "base": {"ref": pull.base, "sha": pull.base_commit, "repo": _REPOSITORY},
            "merged_at": pull.merged_at,
            "merge_commit_sha": pull.merged_as or "f" * 40,  # Before a merge, that of a trial.
        }

    @route("GET", "")
    def get_repository(self, call):
        return _REPOSITORY

    @route("GET", "/collaborators/([^/]+)/permission")
    def get_permission(self, call, login):
        role = self.repository.roles.get(login)
        if not role:
            raise ApiError(404, f"{login} is not a user")
        permission = {"maintain": "write", "triage": "read"}.get(role, role)
        return {"permission": permission, "role_name": role, "user": {"login": login}}

    @route("GET", "/issues")
    def list_issues(self, call):
        labels = set(filter(None, call.query.get("labels", "").lower().split(",")))
        return [
            self._issue_json(one)
            for one in reversed(self.repository.issues.values())
            if call.query.get("state", "open") in ("all", one.state)
            and labels <= {name.lower() for name in one.labels}
        ]

    @route("GET", "/issues/N")
    def get_issue(self, call, issue):
        return self._issue_json(issue)

    @route("PATCH", "/issues/N")
    def edit_issue(self, call, issue):
        self.repository.edit(call.user, issue, call.body)
        return self._issue_json(issue)

    @route("POST", "/issues/N/labels")
    def add_labels(self, call, issue):
        if self.repository.roles[call.user] == "read":
            raise ApiError(403, "Must have triage access to repository")
        for label in call.body["labels"]:
            self.repository.add_label(call.user, issue, label)
        return self._issue_json(issue)["labels"]

    @route("DELETE", "/issues/N/labels/(.+)")
    def remove_label(self, call, issue, label):
        self.repository.remove_label(call.user, issue, label)
        return self._issue_json(issue)["labels"]

    @route("GET", "/issues/N/events")
    def list_events(self, call, issue):
        return issue.events

    @route("GET", "/issues/N/dependencies/blocked_by")
    def list_blockers(self, call, issue):
        if not self.has_dependencies:
            raise ApiError(404, "Not Found")
        return [self._issue_json(self.repository.issues[number]) for number in issue.blocked_by]

    @route("GET", "/issues/N/comments")
    def list_comments(self, call, issue):
        return issue.comments

    @route("POST", "/issues/N/comments", 201)
    def add_comment(self, call, issue):
        comment = self.repository.record(user={"login": call.user}, body=call.body["body"])
        issue.comments.append(comment)
        return comment

    @route("GET", "/pulls")
    def list_pulls(self, call):
        pulls = reversed(self.repository.pulls(call.query.get("state", "open")))
        listed = [self._listed_pull_json(one) for one in pulls]
        head = call.query.get("head", "")  # GitHub ignores one that names no owner.
        return [one for one in listed if ":" not in head or one["head"]["label"] == head]

    @route("POST", "/pulls", 201)
    def add_pull(self, call):
        return self.get_pull(call, self.repository.add_pull(call.user, call.body))

    @route("GET", "/pulls/N")
    def get_pull(self, call, pull):
        merger = {"login": pull.merged_by} if pull.merged_as else None
        return self._listed_pull_json(pull) | {"merged": bool(merger), "merged_by": merger}

    @route("PATCH", "/pulls/N")
    def edit_pull(self, call, pull):
        self.repository.edit(call.user, pull, call.body)
        return self.get_pull(call, pull)

    @route("GET", "/pulls/N/files")
    def list_files(self, call, pull):
        names = self.repository.bare.changed_files(pull.base_commit, pull.head)
        return [{"filename": name} for name in names]

    @route("GET", "/pulls/N/reviews")
    def list_reviews(self, call, pull):
        # Only its author sees a review that is pending.
        return [
            one
            for one in pull.reviews
            if one["state"] != "PENDING" or one["user"]["login"] == call.user
        ]

    @route("POST", "/pulls/N/reviews")
    def add_review(self, call, pull):
        return self.repository.add_review(call.user, pull, call.body)

    @route("PUT", r"/pulls/N/reviews/(\d+)/dismissals")
    def dismiss_review(self, call, pull, review_id):
        review = next(one for one in pull.reviews if one["id"] == int(review_id))
        review["state"] = "DISMISSED"
        return review

    @route("GET", "/pulls/N/comments")
    def list_line_comments(self, call, pull):
        return pull.line_comments
