"""Find the commit from which CI judges a change: one that is named, or that of the job's event.

GitHub Actions and Gitea Actions describe the event in the same variables and fields.
"""

import json
import os
from pathlib import Path
from typing import Any

from relay.errors import RelayError
from relay.state import layout
from relay.state.default_branch import default_branch
from relay.state.project import Project
from relay.workspace.repo import Repo

_FETCH_ALL = "In GitHub Actions, give actions/checkout `fetch-depth: 0`."
_NAME_A_BASE = (
    "Name the commit to judge from with --base. To run the tests and compare nothing, use "
    "`relay verify --gate --base HEAD`."
)


class EventWithoutBase(RelayError):
    """The job's event, such as a schedule, is about no change."""


def event_name() -> str:
    """Return the kind of event that started this CI job; empty outside one."""
    return os.environ.get("GITHUB_EVENT_NAME", "")


def named_base(project: Project, name: str) -> str:
    """Return the commit at which HEAD left the one that `--base` names."""
    # "origin/" is what an empty variable leaves of "origin/$GITHUB_BASE_REF".
    if not name.strip() or name.endswith("/"):
        raise RelayError(
            f"--base {name[:80]!r} names no commit, as when it comes from an empty variable.",
            "Name a commit, or leave --base out: for a push, a pull request or a merge queue, "
            "`verify --gate` finds the base by itself.",
        )
    if _is_all_zeros(name):
        return base_of_the_event(project) if event_name() else _of_a_new_branch(project, {})
    repo = project.require_repo()
    return _fork_point(repo, repo.resolve(name), name)


def base_of_the_event(project: Project) -> str:
    """Return the commit before the push, the pull request or the merge group being tested."""
    repo, event = project.require_repo(), _read_event()
    if event_name() == "push" and not event.get("deleted"):
        return _of_a_push(project, event)
    if group_base := _field(event, "merge_group", "base_sha"):
        return _fork_point(repo, repo.resolve(group_base), group_base)
    if event.get("pull_request"):
        return _of_a_pull_request(repo, event)
    raise EventWithoutBase(
        f"This {event_name()[:80]} event has no base to compare with.", _NAME_A_BASE
    )


def _of_a_pull_request(repo: Repo, event: dict[str, Any]) -> str:
    head, checked_out = _field(event, "pull_request", "head", "sha"), repo.head()
    if checked_out != head and (merged := repo.resolve("HEAD^2")):
        is_the_merge_ref = os.environ.get("GITHUB_REF", "").endswith("/merge")
        # The event's base.sha can be older than the commit that the forge merged into.
        if merged == head or is_the_merge_ref:
            return repo.text("rev-parse", "HEAD^1")
    if head and not (repo.resolve(head) and repo.is_ancestor(head, "HEAD")):
        _require_whole_history(repo)
        raise RelayError(
            f"The checkout does not hold the pull request's commit {head[:7]}.",
            "Run the gate on the `pull_request` event, and give actions/checkout no `ref`.",
        )
    branch = f"origin/{_field(event, 'pull_request', 'base', 'ref')}"
    tip = repo.resolve(f"refs/remotes/{branch}")
    # When a job is run again after the merge, the branch has the work already.
    if tip is None or repo.is_ancestor("HEAD", tip):
        tip = repo.resolve(_field(event, "pull_request", "base", "sha"))
    return _fork_point(repo, tip, branch)


def _of_a_push(project: Project, event: dict[str, Any]) -> str:
    repo, before = project.require_repo(), _field(event, "before")
    if not before:
        raise RelayError("The push event does not say what came before it.", _NAME_A_BASE)
    if _is_all_zeros(before):
        return _of_a_new_branch(project, event)
    if repo.resolve(before) and repo.is_ancestor(before, "HEAD"):
        return before
    _require_whole_history(repo)
    # A force push. After a rebase, the old tip would lay others' commits on this branch.
    if _field(event, "ref") != f"refs/heads/{_default_branch(project, event)}":
        return _of_a_new_branch(project, event)
    if old_tip := repo.resolve(before) or _fetched(repo, before):
        return repo.ask("merge-base", old_tip, "HEAD") or _of_a_new_history(repo)
    return _before_the_pushed_commits(repo, event)


def _of_a_new_branch(project: Project, event: dict[str, Any]) -> str:
    repo, default = project.require_repo(), _default_branch(project, event)
    _require_whole_history(repo)
    pushed = _field(event, "ref") or f"refs/heads/{repo.branch()}"
    if pushed == f"refs/heads/{default}":
        return _of_a_new_history(repo)
    tip = repo.resolve(f"refs/remotes/origin/{default}") or repo.resolve(f"refs/heads/{default}")
    if tip is None:
        # git exits with 2 if the remote answers, and has no such branch yet.
        if repo.online("ls-remote", "--exit-code", "origin", f"refs/heads/{default}").code == 2:
            return _of_a_new_history(repo)
        raise _not_fetched(f"origin/{default}")
    return repo.ask("merge-base", tip, "HEAD") or _of_a_new_history(repo)


def _of_a_new_history(repo: Repo) -> str:
    """Return the commit that adopted relay, or what came before it if that is HEAD itself."""
    changes = repo.text("rev-list", "HEAD", "--", layout.MANIFEST).split()
    if changes and changes[-1] != repo.head():
        return changes[-1]
    return repo.resolve("HEAD^") or repo.empty_tree


def _before_the_pushed_commits(repo: Repo, event: dict[str, Any]) -> str:
    """Return the commit on which those of a push were made, if the event lists them all."""
    listed = event.get("commits")
    pushed = {_field(commit, "id") for commit in listed} if isinstance(listed, list) else set()
    # Gitea lists only the last few, and says how many there were.
    if repo.head() not in pushed or event.get("total_commits", len(pushed)) != len(pushed):
        raise RelayError(
            f"A force push replaced {_field(event, 'before')[:7]}, which cannot be fetched.",
            _NAME_A_BASE,
        )
    line = repo.text("rev-list", "--first-parent", f"--max-count={len(pushed) + 1}", "HEAD").split()
    return next((commit for commit in line if commit not in pushed), "") or _of_a_new_history(repo)


def _fork_point(repo: Repo, commit: str | None, name: str) -> str:
    if commit and (shared := repo.ask("merge-base", commit, "HEAD")):
        return shared
    _require_whole_history(repo)
    if commit is None:
        raise _not_fetched(name)
    return commit


def _fetched(repo: Repo, commit: str) -> str | None:
    """Fetch a commit that no branch leads to any more. A forge keeps it for a while."""
    if commit.isalnum():
        repo.online("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "origin", commit)
    return repo.resolve(commit)


def _require_whole_history(repo: Repo) -> None:
    if repo.is_shallow:
        raise RelayError(
            "This clone is shallow, and its history does not reach the base.",
            f"{_FETCH_ALL} Elsewhere, run `git fetch --unshallow`, and fetch the base's branch.",
        )


def _not_fetched(name: str) -> RelayError:
    return RelayError(
        f"This clone has no commit {name[:80]!r}.", f"Check the name, or fetch it. {_FETCH_ALL}"
    )


def _default_branch(project: Project, event: dict[str, Any]) -> str:
    return _field(event, "repository", "default_branch") or default_branch(project)


def _is_all_zeros(name: str) -> bool:
    """Whether it is the id that a forge gives to what came before a branch's first push."""
    return set(name) == {"0"}


def _read_event() -> dict[str, Any]:
    if not (path := os.environ.get("GITHUB_EVENT_PATH")):
        return {}
    try:
        return dict(json.loads(Path(path).read_bytes()))
    except (OSError, TypeError, ValueError) as error:
        raise RelayError(
            f"The event in GITHUB_EVENT_PATH cannot be read: {error}.", _NAME_A_BASE
        ) from None


def _field(value: object, *keys: str) -> str:
    """Return the string under a path of keys; empty if there is none."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""
