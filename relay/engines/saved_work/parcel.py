"""Wrap work that changes CI, so that it can go to the remote as data that no forge runs.

A parcel is a commit whose only file is a git pack with the work's commits.
"""

from relay.state.project import Project
from relay.workspace.stage import store_blob, store_commit

_FILE = "work.pack"
# The trailer that names the commit inside.
_HOLDS = "Relay-Parcel"


def as_a_parcel(project: Project, commit: str, *, since: str | None) -> str:
    """Return a parcel with a commit and its history after `since`, which becomes its parent."""
    repo, parents = project.require_repo(), [since] if since else []
    wanted = "".join(f"{name}\n" for name in (commit, *(f"^{one}" for one in parents)))
    pack = repo.run("pack-objects", "--quiet", "--revs", "--stdout", stdin=wanted.encode()).data
    tree = repo.text("mktree", stdin=f"100644 blob {store_blob(repo, pack)}\t{_FILE}\n".encode())
    return store_commit(repo, tree, parents, f"Work that awaits a person\n\n{_HOLDS}: {commit}\n")


def unwrapped(project: Project, commit: str) -> str:
    """Return the commit that a parcel holds, having unpacked it. Any other stays as it is."""
    repo = project.require_repo()
    found = repo.log("-1", commit, "--") if commit else []
    if not (inside := found and found[0].trailer(_HOLDS)):
        return commit
    pack = repo.run("cat-file", "blob", f"{commit}:{_FILE}").data
    repo.whole.run("unpack-objects", "-q", stdin=pack)
    return repo.text("rev-parse", "--verify", "--end-of-options", f"{inside}^{{commit}}")
