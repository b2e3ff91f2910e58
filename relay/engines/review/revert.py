"""Take a task's code back, leaving the protocol's documents as they are."""

from itertools import takewhile
from pathlib import Path

from relay.engines.history.commits import commits_of, start_of
from relay.errors import Refused
from relay.state import history
from relay.state.edit import Edit
from relay.state.project import Project
from relay.state.run_records import Held
from relay.wording import first_few
from relay.workspace.bring_in import bring_in, from_the_top
from relay.workspace.merge_commits import apply_change
from relay.workspace.repo import Change
from relay.workspace.stage import set_entries, staging

# An older and a newer commit.
Span = tuple[str, str]

_PERMISSIONS = {"100644": 0o644, "100755": 0o755}


def committed_work(project: Project, task: str) -> list[Span]:
    """What the task's handoffs brought since it was last taken back, newest first."""
    repo = project.require_repo()
    entries = [entry for entry in project.entries if entry.task == task]
    commits = commits_of(project, entries)
    standing = list(takewhile(lambda entry: not entry.value("reverted"), entries))
    spans = []
    for entry in standing:
        if (commit := commits.get(entry)) and history.passed_the_gate(commit):
            spans.append((start_of(repo, entry, commit), commit.id))
    # The merge that landed the work also has whatever it took to resolve a conflict.
    for merge in repo.log("-1", "--merges", f"--grep=^Relay-Task: {task}$", "HEAD", "--"):
        base, tip = merge.parents[:2]
        if spans and repo.is_ancestor(spans[0][1], tip):
            earlier = [span for span in spans if repo.is_ancestor(span[1], base)]
            return [(base, merge.id), *earlier]
    return spans


def committed_before_the_hold(project: Project, held: Held) -> list[Span]:
    """The commits that the agent made by hand on the way."""
    repo = project.require_repo()
    last = repo.resolve(f"{held.snapshot}^") if held.snapshot else None
    if last and last != held.base and repo.resolve(held.base) and repo.is_ancestor(last, "HEAD"):
        return [(held.base, last)]
    return []


def tree_without(project: Project, spans: list[Span], keep_code: str) -> str:
    """`keep_code` is the command to suggest on a conflict."""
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
    """As part of the edit, so that a refused commit undoes it. Return the paths that change."""
    repo, destroyer = edit.require_repo(), edit.destroyer()
    changes = repo.changes("HEAD", tree)
    destroyer.require_room_for(from_the_top(repo, changes), merged=())
    if all(_is_a_plain_write(edit, change) for change in changes):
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
    """An edit cannot make a link, change a mode alone, or swap a file for a folder."""
    place = project.root / change.path
    if place.is_dir() or place.resolve() != place or any(map(Path.is_file, place.parents)):
        return False
    return change.deleted or (
        change.new_mode in _PERMISSIONS and change.old_blob != change.new_blob
    )
