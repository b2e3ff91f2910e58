"""Choose the diffs that fit on the board, and say of every other file how to see it."""

import posixpath
import re
import shlex
from dataclasses import dataclass

from relay.engines.review.changes import ItemChange
from relay.engines.review.patches import patches_by_path
from relay.lifecycle.record import where_held
from relay.secrets import KnownSecrets
from relay.state.project import Project
from relay.state.run_records import Held
from relay.workspace.diffstat import FileChange

# Of the changes that await nobody, only the newest are shown. In a fresh clone all are unseen.
_MOST_NEW_CHANGES = 100
# Lines are counted first, so that git is never asked for a huge diff.
_LINES_OF_A_FILE = 5_000
_LINES_OF_A_CHANGE = 20_000
_CHARACTERS_OF_A_FILE = 300_000
_CHARACTERS_OF_THE_PAGE = 8_000_000

_TOO_LARGE = "It is too large for this page."
_NO_ROOM = "The page has no room left for it."
_BINARY = "It is not text. This saves a copy of it."
_NOT_GIVEN = "relay has no diff of it to show here."


@dataclass(frozen=True)
class ShownFile:
    """One file's `patch`, or why that is `left_out` and the `command` that shows it."""

    path: str
    patch: str = ""
    left_out: str = ""
    command: str = ""


class ShownCode:
    """Gives out the page's room for diffs to the changes in the order in which they ask."""

    def __init__(self, project: Project, known: KnownSecrets) -> None:
        self._project = project
        self._known = known
        self._characters_left = _CHARACTERS_OF_THE_PAGE
        self._new_changes_left = _MOST_NEW_CHANGES

    def of(self, change: ItemChange) -> list[ShownFile]:
        """Return every file of a change; or none, if the page is full."""
        item = change.item
        if change.span is None:
            return self._of_an_unsaved_hold(change, change.held) if change.held else []
        if not (item.changes or change.held) or self._characters_left <= 0:
            return []
        if not item.awaits:
            if not self._new_changes_left:
                return []
            self._new_changes_left -= 1
        too_long = _too_long(item.changes)
        paths = [one.path for one in item.changes if one.path not in too_long]
        patches = patches_by_path(change.diff(self._project.repo, paths, self._known))
        command = f"relay review {item.task}" if item.task else _git_diff(*change.span)
        shown = []
        for one in item.changes:
            patch = patches.pop(one.path, "")
            if why := too_long.get(one.path):
                shown.append(ShownFile(one.path, left_out=why, command=command))
            elif re.search(r"^Binary files ", patch, re.MULTILINE):
                shown.append(
                    ShownFile(one.path, left_out=_BINARY, command=_copy(one, *change.span))
                )
            else:
                shown.append(self._if_it_fits(one.path, patch, command))
        return shown + [self._if_it_fits(path, patch, command) for path, patch in patches.items()]

    def _of_an_unsaved_hold(self, change: ItemChange, held: Held) -> list[ShownFile]:
        """Work that is held for a secret is only in the tree. Its hold has the diff."""
        item = change.item
        patches = patches_by_path(change.diff(None, (), self._known))
        tree = where_held(self._project, held).root
        paths = dict.fromkeys((*patches, *(path for path in item.files if path not in item.moves)))
        return [
            self._if_it_fits(path, patches.get(path, ""), shlex.join(["cat", str(tree / path)]))
            for path in paths
        ]

    def _if_it_fits(self, path: str, patch: str, command: str) -> ShownFile:
        if not patch:
            return ShownFile(path, left_out=_NOT_GIVEN, command=command)
        if len(patch) > _CHARACTERS_OF_A_FILE:
            return ShownFile(path, left_out=_TOO_LARGE, command=command)
        if self._characters_left <= 0:
            return ShownFile(path, left_out=_NO_ROOM, command=command)
        self._characters_left -= len(patch)
        return ShownFile(path, patch)


def _too_long(changes: tuple[FileChange, ...]) -> dict[str, str]:
    """Return why some files have too many changed lines. The shortest get the room first."""
    found, total = {}, 0
    for lines, path in sorted((one.lines_added + one.lines_removed, one.path) for one in changes):
        total += lines
        if lines > _LINES_OF_A_FILE:
            found[path] = _TOO_LARGE
        elif total > _LINES_OF_A_CHANGE:
            found[path] = _NO_ROOM
    return found


def _git_diff(old: str, new: str) -> str:
    return f"git diff {old[:12]} {new[:12]}"


def _copy(file: FileChange, old: str, new: str) -> str:
    """Return the command that saves a file as the change left it, or as it was before it went."""
    commit = (old if file.kind == "deleted" else new)[:12]
    copy = f".relay/run/{commit}-{posixpath.basename(file.path)}"
    return f"git show {shlex.quote(f'{commit}:./{file.path}')} > {shlex.quote(copy)}"
