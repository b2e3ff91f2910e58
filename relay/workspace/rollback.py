"""Complete or undo an interrupted transaction, without undoing anything that was done since."""

import os
import time
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path

from relay.workspace import commit, files
from relay.workspace.destroy import replace_if_unchanged
from relay.workspace.journal import Journal, JournalEntry, Progress, Scope
from relay.workspace.repo import Repo, open_repo


def settle(scope: Scope, journal: Journal) -> list[Path]:
    """Return the files that keep relay's change, since someone has edited those very lines."""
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
    old_lines, new_lines, lines = (text.splitlines(keepends=True) for text in (old, new, edited))
    unedited = SequenceMatcher(None, new_lines, lines).get_matching_blocks()[:-1]
    hunks = SequenceMatcher(None, old_lines, new_lines).get_opcodes()
    for kind, old_start, old_end, start, end in reversed(hunks):
        if kind == "equal":
            continue
        block = next((run for run in unedited if run.a <= start and end <= run.a + run.size), None)
        removed = old_lines[old_start:old_end]
        # Lines that relay removed are unchanged only for as long as nobody has put them back.
        is_back = any(
            line.strip() and lines.count(line) > new_lines.count(line) for line in removed
        )
        if block is None or is_back:
            return None
        shift = block.b - block.a
        lines[start + shift : end + shift] = removed
    return b"".join(lines)


def _wait_for_git(progress: Progress) -> None:
    """git has its own process group, so it may have outlived the relay that started it."""
    deadline = time.monotonic() + commit.timeout()
    while progress.git_is_running() and time.monotonic() < deadline:
        time.sleep(0.02)


def _complete_if_committed(repo: Repo, journal: Journal, progress: Progress) -> bool:
    if (step := journal.commit) is None:
        return False
    # The user may have made more commits since, or gone to another branch.
    names = ["HEAD", *([f"refs/heads/{step['branch']}"] if step.get("branch") else [])]
    tips = list(filter(None, map(repo.resolve, names)))
    if "target" in step:
        target = repo.resolve(step["target"])
        return any(target and repo.is_ancestor(target, tip) for tip in tips)
    made = commit.find_commit(repo, journal.head, step["message"], tips)
    if made and made == repo.head():
        # A hook may have changed what was staged. An entry that the user has changed since stays.
        staged = progress.tree or journal.head or repo.empty_tree
        changed_since = {change.path for change in repo.staged_changes(staged)}
        behind = [
            change for change in repo.changes(staged, made) if change.path not in changed_since
        ]
        commit.set_entries_patiently(repo, [(c.new_mode, c.new_blob, c.path) for c in behind])
    return made is not None


def _committed_by_hand(repo: Repo, journal: Journal) -> set[Path]:
    """The files whose change by relay is in a commit that someone made afterwards."""
    head = repo.head()
    if head is None or head == journal.head:
        return set()
    before = (journal.head and repo.resolve(journal.head)) or repo.empty_tree
    changed = {repo.root / change.path: change for change in repo.changes(before, head)}
    committed = set()
    for entry in journal.entries:
        if (change := changed.get(entry.path)) is None:
            continue
        if entry.new is None:
            has_change = change.deleted
        else:
            # git may have converted the line ends.
            versions = (entry.old or b"", entry.new, repo.versions(change)[1])
            old, new, in_head = (text.replace(b"\r\n", b"\n") for text in versions)
            has_change = in_head == new or without_change(old, new, in_head) is not None
        if has_change:
            committed.add(entry.path)
    return committed


def _undo_in_git(repo: Repo, journal: Journal, progress: Progress) -> None:
    """Take back the index entries and the moves that were made for a commit."""
    if (step := journal.commit) is None:
        return
    if tree := progress.tree or step.get("target"):
        before, head = journal.head or repo.empty_tree, repo.head() or repo.empty_tree
        changed_since = {change.path for change in repo.staged_changes(tree)}
        changed_since |= {change.path for change in repo.changes(before, head)}
        entries = []
        for change in repo.changes(before, tree):
            # A fast-forward stages only the files whose uncommitted edits it carries across.
            was_staged = "carried" not in step or change.path in step["carried"]
            if was_staged and change.path not in changed_since:
                mode, blob = step.get("staged", {}).get(
                    change.path, (change.old_mode, change.old_blob)
                )
                entries.append((mode, blob, change.path))
        commit.set_entries_patiently(repo, entries)
    for source, target in reversed(step["moves"]):
        is_moved = os.path.lexists(repo.root / target) and not os.path.lexists(repo.root / source)
        if is_moved and not repo.files_in("HEAD", target):
            os.renames(repo.root / target, repo.root / source)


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
    if (restored := without_change(entry.old, entry.new, current)) is None:
        return False
    replace_if_unchanged(entry.path, current, restored)
    return True
