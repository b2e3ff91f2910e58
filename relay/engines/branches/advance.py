"""Move a base branch forward, with the checkout that has it, keeping all uncommitted work."""

import re

from relay.engines.branches.merge import merged_document
from relay.errors import Refused
from relay.state.edit import Edit, editing
from relay.state.project import Project
from relay.wording import first_few
from relay.workspace import files
from relay.workspace.destroy import Destroyer
from relay.workspace.fast_forward import BranchMoved, FastForward
from relay.workspace.repo import SUBMODULE, Repo

_TASK_LINE = re.compile(r"[-*+] \[.\] T\d")


def advance(repo: Repo, branch: str, *, old: str, new: str) -> list[str]:
    """Move a branch from `old` to `new`, and return notices."""
    require_not_being_rewritten(repo, branch)
    if top := repo.checkout.top_with_branch(branch):
        with editing(Project(top / repo.prefix)) as edit:
            return _advance_checkout(edit, branch, old, new)
    ref = f"refs/heads/{branch}"
    if repo.resolve(ref) != old:
        raise BranchMoved
    repo.run("update-ref", "-m", "relay land", ref, new, old)
    return []


def require_not_being_rewritten(repo: Repo, branch: str) -> None:
    """Refuse a branch that is being rebased or bisected.

    Aborting a rebase puts its branch back where it was, and would so drop what landed.
    """
    checkout = repo.checkout.using(branch)
    if checkout is None or not checkout.is_rewriting(branch):
        return
    if checkout.operation_under_way() == "rebase":
        what, how_to_end = "rebased", "`git rebase --continue` or `--abort`"
    else:
        what, how_to_end = "bisected", "`git bisect reset`"
    raise Refused(
        f"{branch} is being {what} in {checkout.top}.",
        f"End that with {how_to_end}, then repeat the command.",
    )


def _advance_checkout(edit: Edit, branch: str, old: str, new: str) -> list[str]:
    repo, destroyer = edit.require_repo(), edit.destroyer()
    if repo.head() != old or repo.branch() != branch:
        raise BranchMoved
    repo.require_writable()
    status = repo.status()
    arriving = repo.whole.changes(old, new)
    arriving_paths = {change.path for change in arriving}
    # TASKS, LOG and DECISIONS nearly always have uncommitted edits, so those are carried across.
    carried = []
    for path in status.changed:
        can_be_merged = edit.is_mergeable(path) and path not in status.unmerged
        if can_be_merged and repo.prefix + path in arriving_paths:
            carried.append(path)
    destroyer.make_room_for(arriving, [repo.prefix + path for path in carried])
    destroyer.keep_staged(status, carried)
    for path in carried:
        _carry_across(edit, destroyer, path, old, new)
    edit.apply(FastForward(repo, new, tuple(carried)))

    notices = destroyer.notices
    if submodules := [change.path for change in arriving if change.new_mode == SUBMODULE]:
        notices.append(
            f"It moves the submodule {first_few(submodules)}: "
            "run `git submodule update --init --recursive`."
        )
    return notices


def _carry_across(edit: Edit, destroyer: Destroyer, path: str, old: str, new: str) -> None:
    repo = edit.require_repo()
    committed, uncommitted = repo.show(old, path), edit.raw(path)
    merged = merged_document(
        path, ancestor=committed, ours=uncommitted, theirs=repo.show(new, path)
    )
    typed_lines = _plain_lines(uncommitted) - _plain_lines(committed)
    if uncommitted and not typed_lines <= _plain_lines(merged):
        destroyer.keep_content(path, uncommitted)
    edit.write_bytes(path, merged)


def _plain_lines(content: bytes | None) -> set[str]:
    """All lines but those of tasks themselves, whose marks a landing is meant to change."""
    lines = {line.strip() for line in files.decode_loosely(content or b"").split("\n")}
    return {line for line in lines if not _TASK_LINE.match(line)}
