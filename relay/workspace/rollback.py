"""Complete or undo an interrupted transaction, without undoing anything that was done since."""

import os
import time
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path

from relay.workspace import commit, files, process
from relay.workspace.destroy import replace_if_unchanged
from relay.workspace.journal import Journal, JournalEntry, Scope
from relay.workspace.repo import Repo, open_repo
from relay.workspace.stage import set_entries


def settle(scope: Scope, journal: Journal) -> list[Path]:
    """Return the files that keep relay's change, since someone has edited those very lines."""
    for entry in journal.entries:
        with suppress(OSError):
            files.temporary_twin(entry.path, journal.pid).unlink()
    committed_by_hand: set[Path] = set()
    if repo := open_repo(journal.folder):
        _wait_for_git(scope)
        if _complete_if_committed(repo, journal):
            return []
        committed_by_hand = _committed_by_hand(repo, journal)
        was_all_written = all(
            files.read_bytes(entry.path) != entry.old for entry in journal.entries
        )
        if committed_by_hand and was_all_written:
            return []
        _undo_in_git(repo, journal)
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


def _wait_for_git(scope: Scope) -> None:
    """git has its own process group, so it may have outlived the relay that started it."""
    committer = files.load_state(scope.committer_path)
    if not isinstance(committer, dict):
        return
    deadline = time.monotonic() + commit.timeout()
    while time.monotonic() < deadline:
        if not process.is_running(committer.get("pid"), committer.get("identity")):
            return
        time.sleep(0.02)


def _complete_if_committed(repo: Repo, journal: Journal) -> bool:
    if (step := journal.commit) is None:
        return False
    # The user may have made more commits since, or gone to another branch.
    names = ["HEAD", *([f"refs/heads/{step['branch']}"] if step.get("branch") else [])]
    tips = list(filter(None, map(repo.resolve, names)))
    if "target" in step:
        target = repo.resolve(step["target"])
        return any(target and repo.is_ancestor(target, tip) for tip in tips)
    made = commit.find_commit(repo, journal.head, step["message"], tips)
    if made:
        commit.update_index(repo, journal.head, made, step.get("staged", {}))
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


def _undo_in_git(repo: Repo, journal: Journal) -> None:
    """Take back the index entries of a fast-forward, and the moves of a commit."""
    if (step := journal.commit) is None:
        return
    if step.get("carried") and journal.head and repo.head() == journal.head:
        arriving = {change.path: change for change in repo.changes(journal.head, step["target"])}
        entries = [
            (change.old_mode, change.old_blob, change.path)
            for change in repo.staged_changes(journal.head)
            if change.path in step["carried"] and change == arriving.get(change.path)
        ]
        set_entries(repo, entries)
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
