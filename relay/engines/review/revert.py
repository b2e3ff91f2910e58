"""Take a task's code back, leaving the protocol's documents as they are."""

from pathlib import Path

from relay.engines.history.task_work import Span
from relay.errors import Refused
from relay.state.edit import Edit
from relay.state.project import Project
from relay.wording import first_few
from relay.workspace.bring_in import bring_in, from_the_top
from relay.workspace.letter_case import old_spellings
from relay.workspace.merge_commits import apply_change
from relay.workspace.repo import Change
from relay.workspace.stage import set_entries, staging

_PERMISSIONS = {"100644": 0o644, "100755": 0o755}


def tree_without(project: Project, spans: list[Span], keep_code: str) -> str:
    """Return HEAD's tree with the spans' code taken back. On a conflict, suggest `keep_code`."""
    repo = project.require_repo()
    with staging(repo) as stage:
        tree = stage.text("rev-parse", "HEAD^{tree}")
        for old, new in spans:
            changes = stage.changes(old, new)
            stage.reset(new)
            code = [change for change in changes if not project.is_document(change.path)]
            set_entries(stage, [change.old_entry for change in code])
            merged = apply_change(stage, new, stage.tree(), onto=tree)
            if merged.conflicts:
                raise Refused(
                    f"Taking {new[:7]} back conflicts with later work, in "
                    f"{first_few(merged.conflicts)}. Nothing has changed.",
                    "Reject the later tasks first, newest first. Or leave the code for the next "
                    f"agent to mend: `{keep_code}`.",
                )
            tree = merged.tree
    return tree


def put_into_working_tree(edit: Edit, tree: str) -> list[str]:
    """Write a tree's changes as part of the edit, so that a failed commit undoes them."""
    repo, destroyer = edit.require_repo(), edit.destroyer()
    changes = repo.changes("HEAD", tree)
    destroyer.make_room_for(from_the_top(repo, changes), merged=())
    if not old_spellings(changes) and all(_is_a_plain_write(edit, change) for change in changes):
        for change in changes:
            _write(edit, tree, change)
    else:
        bring_in(destroyer, tree, changes)
    return [change.path for change in changes]


def _write(edit: Edit, tree: str, change: Change) -> None:
    content = None
    if not change.deleted:
        content = edit.require_repo().run("cat-file", "--filters", f"{tree}:./{change.path}").data
    # Git knows only whether a file is executable. Its other permissions are the user's.
    mode = None
    if (change.new_mode == "100755") != (change.old_mode == "100755"):
        mode = _PERMISSIONS.get(change.new_mode)
    edit.put(edit.root / change.path, content, mode)


def _is_a_plain_write(project: Project, change: Change) -> bool:
    """Whether an edit can make the change: not a link, a mode alone, or a file for a folder."""
    place = project.root / change.path
    if place.is_dir() or place.resolve() != place or any(map(Path.is_file, place.parents)):
        return False
    return change.deleted or (
        change.new_mode in _PERMISSIONS and change.old_blob != change.new_blob
    )
