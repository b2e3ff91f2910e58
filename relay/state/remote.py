"""Claims, ids and work shared through a git remote, as compare-and-swap updates of refs.

Each is a ref to an empty commit whose message is JSON. What was last fetched is kept in a file, so
that commands which only read need neither the network nor git.
"""

import json
import os
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from relay.errors import Refused
from relay.state.layout import BRANCH
from relay.state.project import Project
from relay.state.run_records import SharedRef
from relay.workspace import files, transaction

LAST_ID, ISSUES = "last-id", "issues"
_REFS, _MIRROR = "refs/relay/shared/", "refs/relay/mirror/"
_FETCH_OPTIONS = (
    "--quiet",
    "--prune",
    "--no-tags",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
)
_PUSH_OPTIONS = ("--quiet", "--no-follow-tags", "--no-signed")
# How many times longer code may take to travel than a claim. A pre-push hook may run the tests.
PATIENCE_FOR_CODE = 40


class RemoteRefused(Refused):
    """The remote cannot be reached, or will not take relay's refs."""


class Remote(NamedTuple):
    name: str
    url: str


class BranchMove(NamedTuple):
    """A remote branch that is to go from `old` to `new`. With no `old`, it must not exist."""

    branch: str
    old: str
    new: str


def last_fetched(project: Project) -> dict[str, SharedRef]:
    return project.run_state.shared_refs.read() or {}


def address(project: Project) -> Remote:
    """Return the team's remote, which must be one of the clone's own.

    Work is pushed there, so a cloned manifest must not choose the place.
    """
    rows = project.require_repo().ask("config", "--get-regexp", r"^remote\..*\.url$") or ""
    for row in rows.split("\n"):
        key, _, url = row.partition(" ")
        name = key.removeprefix("remote.").removesuffix(".url")
        if project.manifest.remote in (name, url):
            return Remote(name, url)
    raise RemoteRefused(
        f"{_the_remote(project)} cannot be reached: it is not one of this clone's remotes.",
        "Add it with `git remote add`. A command that has --local can go on in this clone alone.",
    )


def fetch(project: Project, branches: Sequence[str] = ()) -> dict[str, SharedRef]:
    """Fetch every shared ref, relay's own branches and any named ones, in one round trip."""
    from relay.state.credentials import talk_with_tokens

    repo, remote = project.require_repo(), address(project).name
    mirror = _namespace(project, _MIRROR)
    refspecs = [f"+{_namespace(project, _REFS)}*:{mirror}*"]
    # As patterns, so that a branch which was deleted is pruned, and is no error.
    refspecs += [
        f"+refs/heads/{name}*:refs/remotes/{remote}/{name}*" for name in (BRANCH, *branches)
    ]
    with _locked(project):
        arguments = ("fetch", *_FETCH_OPTIONS, "--", remote, *refspecs)
        patience = PATIENCE_FOR_CODE if branches else 1
        if (complaint := talk_with_tokens(repo, *arguments, patience=patience)) is not None:
            raise _refused(project, "cannot be reached", complaint)

        known, fetched = last_fetched(project), {}
        form = "--format=%(refname) %(objectname) %(subject)"
        for line in filter(None, repo.text("for-each-ref", form, mirror).split("\n")):
            ref, commit, subject = f"{line} ".split(" ", 2)
            name = ref.removeprefix(mirror)
            if name in known and known[name].commit == commit:
                fetched[name] = known[name]  # With the time at which it was first seen.
            else:
                fetched[name] = SharedRef(commit=commit, state=_state(subject), seen=time.time())
        project.run_state.shared_refs.write(fetched)
    return fetched


def swap(
    project: Project,
    name: str,
    expected: SharedRef | None,
    state: dict[str, Any] | None,
    *,
    keeps: Sequence[str] = (),
    brings_code: bool = False,
    move: BranchMove | None = None,
) -> bool:
    """Set a ref, or with no state delete it. False if someone else has changed it first.

    The commits that it `keeps` travel with it. A `move` happens together with it, or neither does.
    """
    from relay.state.credentials import talk_with_tokens
    from relay.workspace.stage import store_commit

    repo, ref = project.require_repo(), _namespace(project, _REFS) + name
    old_commit, new_commit = expected.commit if expected else "", ""
    if state is not None:
        # The nonce keeps two clones from making the same commit, and so both winning.
        message = json.dumps({**state, "nonce": os.urandom(6).hex()})
        new_commit = store_commit(repo, repo.text("mktree"), dict.fromkeys(keeps), message)
    options = [*_PUSH_OPTIONS, f"--force-with-lease={ref}:{old_commit}"]
    refspecs = [f"{new_commit}:{ref}"]
    if move:
        options += ["--atomic", f"--force-with-lease=refs/heads/{move.branch}:{move.old}"]
        refspecs.append(f"{move.new}:refs/heads/{move.branch}")
    if not brings_code:  # There is nothing for a pre-push hook to check.
        options.append("--no-verify")
    arguments = ("push", *options, "--", address(project).name, *refspecs)
    patience = PATIENCE_FOR_CODE if brings_code else 1
    if (complaint := talk_with_tokens(repo, *arguments, patience=patience)) is None:
        _remember(project, name, SharedRef(new_commit, state, time.time()) if state else None)
        return True

    # Losing a race and being forbidden look alike, until one sees whether the ref has moved.
    current = fetch(project).get(name)
    current_commit = current.commit if current else ""
    if current_commit == new_commit:  # The push arrived, and only its answer was lost.
        return True
    if current_commit == old_commit and "(stale info)" not in complaint:
        if "cannot lock ref" not in complaint:
            raise _refused(project, f"refuses {move.branch if move else f'{_REFS}*'}", complaint)
        time.sleep(0.2)  # Another push has the ref locked this very moment.
    return False


def branch_tip(project: Project, branch: str) -> str:
    """Return the last commit of one of the remote's branches as last fetched; "" if it has none."""
    return project.require_repo().resolve(f"refs/remotes/{address(project).name}/{branch}") or ""


def _locked(project: Project) -> AbstractContextManager[None]:
    """Guard what was last fetched. The project's own lock must not wait for the network."""
    return transaction.lock_folder(project.run_state.create() / "remote")


def _remember(project: Project, name: str, pushed: SharedRef | None) -> None:
    with _locked(project):
        known = last_fetched(project)
        known.pop(name, None)
        if pushed:
            known[name] = pushed
        project.run_state.shared_refs.write(known)


def _namespace(project: Project, root: str) -> str:
    """Projects that share a repository each have their own."""
    if prefix := project.require_repo().prefix:
        return f"{root}{files.digest(prefix)[:8]}/"
    return f"{root}top/"


def _state(subject: str) -> dict[str, Any]:
    try:
        state = json.loads(subject)
    except (ValueError, RecursionError):
        return {}
    return state if isinstance(state, dict) else {}


def _the_remote(project: Project) -> str:
    return "The remote in claims.remote" if project.manifest.claims_remote else "The remote origin"


def _refused(project: Project, what: str, complaint: str) -> RemoteRefused:
    return RemoteRefused(
        f"{_the_remote(project)} {what}: {complaint}",
        "Check the remote and your access to it, or add --local to go on in this clone alone.",
    )
