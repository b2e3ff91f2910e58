"""Claims and ids shared through a git remote, as compare-and-swap updates of refs.

Each claim is a ref to an empty commit whose message is JSON. What was last fetched is kept in a
file, so that commands which only read need neither the network nor git.
"""

import json
import os
import time
from typing import Any

from relay.errors import Refused
from relay.state.project import Project
from relay.state.run_records import SharedRef
from relay.workspace import files

LAST_ID = "last-id"
_REFS, _MIRROR = "refs/relay/shared/", "refs/relay/mirror/"
_FETCH_OPTIONS = (
    "--quiet",
    "--prune",
    "--no-tags",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
)
# These refs hold no code, so there is nothing for a pre-push hook to check.
_PUSH_OPTIONS = ("--quiet", "--no-verify", "--no-follow-tags", "--no-signed")


class RemoteRefused(Refused):
    """The remote cannot be reached, or will not take relay's refs."""


def last_fetched(project: Project) -> dict[str, SharedRef]:
    if not project.manifest.claims_remote:
        return {}
    return project.run_state.shared_refs.read() or {}


def address(project: Project) -> str:
    """Return `claims.remote`, if it is the name or the URL of one of the clone's own remotes.

    Parked work is pushed there, so a cloned manifest must not choose the place.
    """
    name = project.manifest.claims_remote
    rows = project.require_repo().ask("config", "--get-regexp", r"^remote\..*\.url$") or ""
    for row in rows.split("\n"):
        key, _, url = row.partition(" ")
        if name == url or key == f"remote.{name}.url":
            return name
    raise RemoteRefused(
        "The remote in claims.remote cannot be reached: it is not one of this clone's remotes.",
        "Add it with `git remote add`, or add --local to go on in this clone alone.",
    )


def fetch(project: Project) -> dict[str, SharedRef]:
    """One round trip: every claim, the last id, and the parked branches."""
    repo, remote = project.require_repo(), address(project)
    mirror = _namespace(project, _MIRROR)
    # A URL cannot be part of a ref's name.
    is_a_name = remote.replace("-", "").replace("_", "").isalnum()
    tracking = f"refs/remotes/{remote if is_a_name else 'relay'}"
    refspecs = (
        f"+{_namespace(project, _REFS)}*:{mirror}*",
        f"+refs/heads/relay/parked/*:{tracking}/relay/parked/*",
    )
    complaint = repo.talk("fetch", *_FETCH_OPTIONS, "--", remote, *refspecs)
    if complaint is not None:
        raise _refused("cannot be reached", complaint)

    known, fetched = last_fetched(project), {}
    listing = repo.text("for-each-ref", "--format=%(refname) %(objectname) %(subject)", mirror)
    for line in filter(None, listing.split("\n")):
        ref, commit, subject = f"{line} ".split(" ", 2)
        name = ref.removeprefix(mirror)
        if name in known and known[name].commit == commit:
            fetched[name] = known[name]  # With the time at which it was first seen.
        else:
            fetched[name] = SharedRef(commit=commit, state=_state(subject), seen=time.time())
    project.run_state.shared_refs.write(fetched)
    return fetched


def swap(
    project: Project, name: str, expected: SharedRef | None, state: dict[str, Any] | None
) -> bool:
    """Set a ref, or with no state delete it. False if someone else has changed it first."""
    from relay.workspace.stage import store_commit

    repo, ref = project.require_repo(), _namespace(project, _REFS) + name
    old_commit, new_commit = expected.commit if expected else "", ""
    if state is not None:
        # The nonce keeps two clones from making the same commit, and so both winning.
        message = json.dumps({**state, "nonce": os.urandom(6).hex()})
        new_commit = store_commit(repo, repo.text("mktree"), (), message)
    lease = f"--force-with-lease={ref}:{old_commit}"
    complaint = repo.talk(
        "push", *_PUSH_OPTIONS, lease, "--", address(project), f"{new_commit}:{ref}"
    )
    if complaint is None:
        known = last_fetched(project)
        known.pop(name, None)
        if state:
            known[name] = SharedRef(commit=new_commit, state=state, seen=time.time())
        project.run_state.shared_refs.write(known)
        return True

    # Losing a race and being forbidden look alike, until one sees whether the ref has moved.
    current = fetch(project).get(name)
    current_commit = current.commit if current else ""
    if current_commit == new_commit:  # The push arrived, and only its answer was lost.
        return True
    if current_commit == old_commit:
        if "cannot lock ref" not in complaint:
            raise _refused(f"refuses {_REFS}*", complaint)
        time.sleep(0.2)  # Another push has the ref locked this very moment.
    return False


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


def _refused(what: str, complaint: str) -> RemoteRefused:
    return RemoteRefused(
        f"The remote in claims.remote {what}: {complaint}",
        "Check the remote and your access to it, or add --local to go on in this clone alone.",
    )
