"""The refs that hold unfinished work."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from relay.workspace.repo import Repo

PARKED = "refs/heads/relay/parked/"
NOTES = "refs/relay/notes/"
HELD = "refs/relay/held/"
REJECTED = "refs/relay/rejected/"


def parked_refs(repo: "Repo") -> dict[str, str]:
    """For each task or session that was parked, here or in another clone, the newest ref."""
    patterns = (PARKED, "refs/remotes/*/relay/parked/*")
    refs = repo.text(
        "for-each-ref", "--sort=committerdate", "--format=%(refname)", *patterns
    ).split()
    return {ref.rpartition("/")[2]: ref for ref in refs}


def restore_command(ref: str) -> str:
    name = ref.removeprefix("refs/heads/").removeprefix("refs/remotes/")
    # -m 1, since earlier saves are further parents, and git so takes the commit for a merge.
    return f"git cherry-pick -n -m 1 {name}"
