"""Find the task files in a folder, at any depth and in any letter case."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from relay.documents.foreign import backlog
from relay.state import layout
from relay.workspace.clutter import without_clutter

_LIST_NAMES = (
    "tasks.md",  # spec-kit, Kiro and OpenSpec
    "task.md",
    "tasks.json",  # Task Master
    "issues.jsonl",  # beads
    "beads.jsonl",
    "prd.json",  # Ralph
    "feature_list.json",
)
# Other hidden folders belong to coding tools, whose commands and templates have such names too.
_HIDDEN_STORES = (".backlog", ".beads", ".kiro", ".ralph", ".specify", ".taskmaster")
_NEVER_SEARCHED = (".git", ".relay", "node_modules", "__pycache__")
_BACKLOG_NAMES = ("backlog", ".backlog")
_BACKLOG_FILE = re.compile(r".*\d - .*")


@dataclass
class TaskFiles:
    """What a search of a folder turned up."""

    lists: list[Path] = field(default_factory=list)
    # For each Backlog.md folder, the Markdown files that lie where it keeps tasks.
    backlogs: dict[Path, list[Path]] = field(default_factory=dict)
    # Files that may hold tasks, but are not where or what any tool keeps.
    others: list[Path] = field(default_factory=list)
    # Folders that were not searched, with the reason.
    closed: dict[Path, str] = field(default_factory=dict)


def search(root: Path, folder: Path) -> TaskFiles:
    files = TaskFiles()
    own_files = {root / name for name in (*layout.CORE_FILES, layout.ARCHIVED_TASKS)}
    for path in _walk(folder, files.closed):
        if path in own_files:
            continue
        is_markdown = path.suffix.lower() in (".md", ".markdown")
        is_list = path.name.lower() in _LIST_NAMES
        if not is_markdown and not is_list:
            continue
        if _is_in_a_coding_tools_folder(path.relative_to(folder)):
            if is_list:
                files.others.append(path)
        elif is_list:
            files.lists.append(path)
        elif _is_where_backlog_keeps_tasks(path, folder):
            files.backlogs.setdefault(backlog_root(path), []).append(path)
        else:
            files.others.append(path)

    for paths in files.backlogs.values():
        paths.sort(key=_live_ones_first)
    return files


def backlog_root(path: Path) -> Path:
    """The Backlog.md folder that a file lies in, whatever that is called."""
    for parent in path.parents:
        if parent.name.lower() in backlog.FOLDERS and _is_backlog_root(parent.parent):
            return parent.parent
    root = path.parent
    while root.name.lower() in backlog.FOLDERS:
        root = root.parent
    return root


def backlog_folders(path: Path) -> tuple[str, ...]:
    """The folders between a file and its Backlog.md folder, in lower case."""
    return tuple(part.lower() for part in path.parent.relative_to(backlog_root(path)).parts)


def _is_backlog_root(folder: Path) -> bool:
    return folder.name.lower() in _BACKLOG_NAMES or (folder / "config.yml").is_file()


def _is_where_backlog_keeps_tasks(path: Path, searched: Path) -> bool:
    folders = backlog_folders(path)
    if not folders:
        return path.parent == searched and bool(_BACKLOG_FILE.fullmatch(path.name))
    if folders[:2] == ("archive", "milestones"):
        return False
    root = backlog_root(path)
    # Any project may have a docs/tasks, so far down a name such as "tasks" is not enough.
    return (
        searched.is_relative_to(root)
        or _is_backlog_root(root)
        or bool(_BACKLOG_FILE.fullmatch(path.name))
    )


def _live_ones_first(path: Path) -> tuple[int, Path]:
    folders = backlog_folders(path)
    if not folders:
        return 0, path
    return backlog.FOLDERS.index(folders[0]), path


def _is_in_a_coding_tools_folder(relative: Path) -> bool:
    for name in relative.parent.parts:
        if name.startswith(".") and name.lower() not in _HIDDEN_STORES:
            return True
    return False


def _walk(folder: Path, closed: dict[Path, str]) -> list[Path]:
    """The files of the project itself: not those of its packages, or of other checkouts in it."""

    def note_error(error: OSError) -> None:
        closed[Path(error.filename)] = f"cannot be opened: {error.strerror}"

    paths = []
    for parent, subfolders, names in os.walk(folder, onerror=note_error):
        paths += [Path(parent, name) for name in names]
        for name in list(subfolders):
            subfolder = Path(parent, name)
            # Unlike `Path.exists`, this never raises for a folder that may not be entered.
            exists = os.path.exists
            if name in _NEVER_SEARCHED or exists(subfolder / "pyvenv.cfg"):
                subfolders.remove(name)
            elif subfolder.is_symlink() or exists(subfolder / ".git"):
                subfolders.remove(name)
                closed[subfolder] = "is a link or another checkout; name it to import from it"
    return without_clutter(paths)
