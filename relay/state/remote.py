"""Claims and ids shared through a git remote, as compare-and-swap updates of refs.

Each claim is a ref to an empty commit whose message is JSON. What was last fetched is kept in a
file, so that commands which only read need neither the network nor git.
"""

import json
import os
import re
import time
from typing import Any

from relay.errors import Refused
from relay.state.project import Project
from relay.state.run_records import SharedRef
from relay.workspace import files

LAST_ID = "last-id"
_REFS, _MIRROR = "refs/relay/shared/", "refs/relay/mirror/"
_SERVER = re.compile(r"(https?|ssh|git)://|([\w.-]+@)?[\w-][\w.-]+:(?!:|//)")


class RemoteRefused(Refused):
    """The remote cannot be reached, or will not take relay's refs."""


def last_fetched(project: Project) -> dict[str, SharedRef]:
    if not project.manifest.claims_remote:
        return {}
    return project.run_state.shared_refs.read() or {}


def address(project: Project) -> str:
    """`claims.remote`, if it is one of this clone's remotes or the URL of a server.

    A push to a path writes there and runs the hooks there, which a cloned manifest must not choose.
    """
    name = project.manifest.claims_remote
    if _SERVER.match(name):
        return name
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
    repo, name = project.require_repo(), address(project)
    known = last_fetched(project)
    prefix, mirror = _namespace(project, _REFS), _namespace(project, _MIRROR)
    tracking = name if name.replace("-", "").replace("_", "").isalnum() else "relay"
    refspecs = (
        f"+{prefix}*:{mirror}*",
        f"+refs/heads/relay/parked/*:refs/remotes/{tracking}/relay/parked/*",
    )
    options = (
        "--quiet",
        "--prune",
        "--no-tags",
        "--no-write-fetch-head",
        "--no-recurse-submodules",
    )
    if (said := repo.talk("fetch", *options, "--", name, *refspecs)) is not None:
        raise _refused(project, "cannot be reached", said)
    shared = {}
    listing = repo.text("for-each-ref", "--format=%(refname) %(objectname) %(subject)", mirror)
    for ref, commit, subject in (f"{line} ".split(" ", 2) for line in listing.split("\n") if line):
        key = ref.removeprefix(mirror)
        same = key in known and known[key].commit == commit
        shared[key] = known[key] if same else SharedRef(commit, _state(subject), time.time())
    project.run_state.shared_refs.write(shared)
    return shared


def swap(
    project: Project, name: str, expected: SharedRef | None, state: dict[str, Any] | None
) -> bool:
    """Set a ref, or with no state delete it, unless someone else has changed it first."""
    from relay.workspace.stage import store_commit

    repo, ref = project.require_repo(), _namespace(project, _REFS) + name
    commit = ""
    if state is not None:
        # The nonce keeps two clones from making the same commit, and so both winning.
        message = json.dumps({**state, "nonce": os.urandom(6).hex()})
        commit = store_commit(repo, repo.text("mktree"), (), message)
    lease = f"--force-with-lease={ref}:{expected.commit if expected else ''}"
    # These refs hold no code, so there is nothing for a pre-push hook to check.
    options = ("--quiet", "--no-verify", "--no-follow-tags", "--no-signed", lease)
    said = repo.talk("push", *options, "--", address(project), f"{commit}:{ref}")
    if said is None:
        others = {key: value for key, value in last_fetched(project).items() if key != name}
        project.run_state.shared_refs.write(
            others | ({name: SharedRef(commit, state, time.time())} if state else {})
        )
        return True
    # Losing a race and being forbidden look alike, until one sees whether the ref has moved.
    current = fetch(project).get(name)
    if (current.commit if current else "") == commit:
        return True
    if (current and current.commit) == (expected and expected.commit):
        if "cannot lock ref" not in said:
            raise _refused(project, f"refuses {_REFS}*", said)
        time.sleep(0.2)
    return False


def _namespace(project: Project, root: str) -> str:
    """Projects that share a repository each have their own."""
    prefix = project.require_repo().prefix
    return f"{root}{files.digest(prefix)[:8] if prefix else 'top'}/"


def _state(subject: str) -> dict[str, Any]:
    try:
        state = json.loads(subject)
    except (ValueError, RecursionError):
        return {}
    return state if isinstance(state, dict) else {}


def _refused(project: Project, what: str, said: str) -> RemoteRefused:
    return RemoteRefused(
        f"The remote in claims.remote {what}: {said}",
        "Check the remote and your access to it, or add --local to go on in this clone alone.",
    )
