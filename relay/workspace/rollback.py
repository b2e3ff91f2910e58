"""Complete or undo an interrupted transaction, without undoing anything that was done since."""

import os
import time
from contextlib import suppress
from difflib import Match, SequenceMatcher
from pathlib import Path
from typing import Any

from relay.workspace import commit, files
from relay.workspace.destroy import replace_if_unchanged
from relay.workspace.journal import Journal, JournalEntry, Progress, Scope
from relay.workspace.repo import Change, Repo, open_repo


def settle(scope: Scope, journal: Journal) -> list[Path]:
    """Complete the transaction if its commit was made, and otherwise undo it.

    Return the files that keep relay's change, since someone has edited those very lines.
    """
    for entry in journal.entries:
        with suppress(OSError):
            files.temporary_twin(entry.path, journal.pid).unlink()
    committed_by_hand: set[Path] = set()
    if repo := open_repo(journal.folder):
        progress = Progress(scope)
        _wait_for_git(progress)
        if _complete_if_committed(repo, journal, progress):
            return []
        committed_by_hand = _committed_by_hand(repo, journal)
        was_all_written = all(
            files.read_bytes(entry.path) != entry.old for entry in journal.entries
        )
        if committed_by_hand and was_all_written:
            return []
        _undo_in_git(repo, journal, progress)
    left = []
    for entry in reversed(journal.entries):
        if entry.path not in committed_by_hand and not _undo(entry):
            left.append(entry.path)
    for folder in journal.new_folders:
        with suppress(OSError):
            folder.rmdir()
    return left


def without_change(old: bytes, new: bytes, edited: bytes) -> bytes | None:
    """Take the change from `old` to `new` out of `edited`, a later version of `new`.

    None if the lines of that change are no longer as they were written.
    """
    old_lines = old.splitlines(keepends=True)
    new_lines = new.splitlines(keepends=True)
    lines = edited.splitlines(keepends=True)
    # difflib ends its list of blocks with an empty one.
    unedited = SequenceMatcher(None, new_lines, lines).get_matching_blocks()[:-1]
    hunks = SequenceMatcher(None, old_lines, new_lines).get_opcodes()
    # From the end, so that each replacement leaves the earlier line numbers valid.
    for kind, old_start, old_end, start, end in reversed(hunks):
        if kind == "equal":
            continue
        shift = _shift_of(start, end, unedited)
        removed = old_lines[old_start:old_end]
        # Lines that relay removed are unchanged only for as long as nobody has put them back.
        is_back = any(
            line.strip() and lines.count(line) > new_lines.count(line) for line in removed
        )
        if shift is None or is_back:
            return None
        lines[start + shift : end + shift] = removed
    return b"".join(lines)


def _shift_of(start: int, end: int, unedited: list[Match]) -> int | None:
    """How far later edits have moved a range of lines; None if they have changed it."""
    for block in unedited:
        if block.a <= start and end <= block.a + block.size:
            return block.b - block.a
    return None


def _wait_for_git(progress: Progress) -> None:
    """git has its own process group, so it may have outlived the relay that started it."""
    deadline = time.monotonic() + commit.timeout()
    while progress.git_is_running() and time.monotonic() < deadline:
        time.sleep(0.02)


def _complete_if_committed(repo: Repo, journal: Journal, progress: Progress) -> bool:
    """Whether the commit or fast-forward was made. If so, the index is brought up to date."""
    step = journal.commit
    if step is None:
        return False
    tips = _tips(repo, step.get("branch"))
    if "target" in step:
        target = repo.resolve(step["target"])
        if not target:
            return False
        return any(repo.is_ancestor(target, tip) for tip in tips)
    made = commit.find_commit(repo, journal.head, step["message"], tips)
    if made is None:
        return False
    if made == repo.head():
        staged_tree = progress.tree or journal.head or repo.empty_tree
        _catch_index_up(repo, staged_tree, made)
    return True


def _tips(repo: Repo, branch: str | None) -> list[str]:
    """Where to look for the commit: the user may have made more, or gone to another branch."""
    names = ["HEAD"]
    if branch:
        names.append(f"refs/heads/{branch}")
    tips = []
    for name in names:
        if tip := repo.resolve(name):
            tips.append(tip)
    return tips


def _catch_index_up(repo: Repo, staged_tree: str, made: str) -> None:
    """A hook may have changed what was staged. An entry that the user has changed since stays."""
    changed_since = {change.path for change in repo.staged_changes(staged_tree)}
    changes = repo.changes(staged_tree, made)
    entries = [change.new_entry for change in changes if change.path not in changed_since]
    commit.set_entries_patiently(repo, entries)


def _committed_by_hand(repo: Repo, journal: Journal) -> set[Path]:
    """The files whose change by relay is in a commit that someone made afterwards."""
    head = repo.head()
    if head is None or head == journal.head:
        return set()
    before = None
    if journal.head:
        before = repo.resolve(journal.head)
    changes = repo.changes(before or repo.empty_tree, head)
    change_by_path = {repo.root / change.path: change for change in changes}
    committed = set()
    for entry in journal.entries:
        change = change_by_path.get(entry.path)
        if change is not None and _includes_write(repo, change, entry):
            committed.add(entry.path)
    return committed


def _includes_write(repo: Repo, change: Change, entry: JournalEntry) -> bool:
    """Whether a committed change to a file includes what relay wrote to it."""
    if entry.new is None:
        return change.deleted
    _, in_head = repo.versions(change)
    # git may have converted the line ends.
    old = (entry.old or b"").replace(b"\r\n", b"\n")
    new = entry.new.replace(b"\r\n", b"\n")
    in_head = in_head.replace(b"\r\n", b"\n")
    return in_head == new or without_change(old, new, in_head) is not None


def _undo_in_git(repo: Repo, journal: Journal, progress: Progress) -> None:
    """Take back the index entries and the moves that were made for a commit."""
    step = journal.commit
    if step is None:
        return
    staged_tree = progress.tree or step.get("target")
    if staged_tree:
        _restore_index(repo, step, before=journal.head or repo.empty_tree, staged_tree=staged_tree)
    for source, target in reversed(step["moves"]):
        is_moved = os.path.lexists(repo.root / target) and not os.path.lexists(repo.root / source)
        if is_moved and not repo.files_in("HEAD", target):
            os.renames(repo.root / target, repo.root / source)


def _restore_index(repo: Repo, step: dict[str, Any], *, before: str, staged_tree: str) -> None:
    """Put back the index entries that relay set, except those staged or committed anew since."""
    head = repo.head() or repo.empty_tree
    changed_since = {change.path for change in repo.staged_changes(staged_tree)}
    changed_since |= {change.path for change in repo.changes(before, head)}
    staged_by_user = step.get("staged", {})
    entries = []
    for change in repo.changes(before, staged_tree):
        # A fast-forward stages only the files whose uncommitted edits it carries across.
        was_staged = "carried" not in step or change.path in step["carried"]
        if not was_staged or change.path in changed_since:
            continue
        mode, blob = staged_by_user.get(change.path, (change.old_mode, change.old_blob))
        entries.append((mode, blob, change.path))
    commit.set_entries_patiently(repo, entries)


def _undo(entry: JournalEntry) -> bool:
    """Take relay's change out of a file, as far as it is still as relay left it."""
    current = files.read_bytes(entry.path)
    if current == entry.old:
        return True
    if current == entry.new:
        replace_if_unchanged(entry.path, current, entry.old, entry.old_mode)
        if entry.old_time is not None:
            os.utime(entry.path, (entry.old_time, entry.old_time))
        return True
    if entry.old is None or entry.new is None or current is None:
        return False
    restored = without_change(entry.old, entry.new, current)
    if restored is None:
        return False
    replace_if_unchanged(entry.path, current, restored)
    return True
