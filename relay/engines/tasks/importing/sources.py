"""Read a file, or the task files of a folder, each with the reader for its format."""

import os
from dataclasses import replace
from pathlib import Path

from relay.documents.foreign import Found, backlog, beads, checklist, coordination, json_lists
from relay.engines.inputs import read_input
from relay.engines.tasks.importing import discovery
from relay.errors import RelayError
from relay.wording import first_few
from relay.workspace.outward_links import require_no_outward_link


def read_source(root: Path, source: Path) -> Found:
    if source.is_dir():
        return _read_folder(root, source)
    return _read_file(root, source)


def place_of(root: Path, path: Path) -> str:
    """A path as seen from the project."""
    if path.anchor != root.anchor:  # Another drive, on Windows.
        return path.as_posix()
    return Path(os.path.relpath(path, root)).as_posix()


def _read_folder(root: Path, folder: Path) -> Found:
    """Read all the task files in a folder. One bad file does not stop the rest."""
    files = discovery.search(root, folder)
    passed_over = [place_of(root, path) for path in files.others if _may_hold_tasks(root, path)]
    if not files.lists and not files.backlogs:
        fix = "Name the file itself."
        if passed_over:
            fix = f"Name the file itself. These may hold tasks: {first_few(passed_over)}."
        raise RelayError(f"{folder} holds no task file that relay knows.", fix)

    found = Found()
    for store, paths in files.backlogs.items():
        found.extend(_read_backlog(root, store, paths))
    for path in files.lists:
        found.extend(_read_or_say_why_not(root, path))
    for place in passed_over:
        found.unread.append(f"{place} is no tool's task file; name it to import its checkboxes")
    for path, reason in files.closed.items():
        found.unread.append(f"{place_of(root, path)} {reason}")
    return found


def _may_hold_tasks(root: Path, path: Path) -> bool:
    try:
        text = _text_of(root, path)
    except RelayError:
        return False
    return path.suffix.lower().startswith(".json") or bool(checklist.Checklist(text, "").boxes)


def _read_or_say_why_not(root: Path, path: Path) -> Found:
    try:
        return _read_file(root, path)
    except RelayError as error:
        return Found(unread=[f"{error.message} {error.fix}"])


def _read_file(root: Path, path: Path) -> Found:
    text = _text_of(root, path)
    place = place_of(root, path)
    suffix = path.suffix.lower()
    # `bd list --json` gives one list, which people also save as .jsonl.
    if suffix in (".jsonl", ".ndjson") and not text.lstrip().startswith("["):
        deletions = path.with_name(beads.DELETIONS)
        return beads.read(text, place, _text_of(root, deletions) if deletions.is_file() else "")
    if suffix in (".json", ".jsonc", ".jsonl", ".ndjson"):
        return json_lists.read(text, place)
    if suffix in (".yaml", ".yml"):
        return coordination.read(text, _name_in_keys(root, path))

    file = backlog.TaskFile.parse(text, place)
    if file.is_task:
        store = _backlog_store(root, discovery.backlog_root(path))
        return backlog.read(file, place, store, discovery.backlog_folders(path))
    folders = tuple(part.lower() for part in path.parent.parts)
    return checklist.read(text, _name_in_keys(root, path), place, folders)


def _read_backlog(root: Path, folder: Path, paths: list[Path]) -> Found:
    """Read a Backlog.md folder. A file that cannot be read counts as a skipped task."""
    found = Found()
    try:
        store = _backlog_store(root, folder)
    except RelayError as error:
        store = backlog.Store(place=place_of(root, folder))
        found.unread.append(error.message)

    without_front_matter = []
    for path in paths:
        place = place_of(root, path)
        try:
            file = backlog.TaskFile.parse(_text_of(root, path), place)
        except RelayError as error:
            problem = error.message.replace(str(path), "it").replace(place, "it")
            found.skip(place, "", f"cannot be read: {problem}")
            continue
        if file.is_task:
            found.extend(backlog.read(file, place, store, discovery.backlog_folders(path)))
        else:
            without_front_matter.append(path)

    found = replace(found, items=backlog.with_links_mended(found.items))
    # With no sign of Backlog.md, this is somebody's own folder of checklists.
    is_backlog = bool(found.items)
    for path in without_front_matter:
        if is_backlog:
            reason = "has no `id` and `title` in front matter; name it to import its checkboxes"
            found.skip(place_of(root, path), "", reason)
        else:
            found.extend(_read_or_say_why_not(root, path))
    return found


def _backlog_store(root: Path, folder: Path) -> backlog.Store:
    store = backlog.Store(place=place_of(root, folder))
    config = folder / "config.yml"
    if not config.is_file():
        return store
    return replace(
        store, done_status=backlog.last_status(_text_of(root, config), place_of(root, config))
    )


def _name_in_keys(root: Path, path: Path) -> str:
    if path.is_relative_to(root):
        return path.relative_to(root).as_posix()
    return "/".join(path.parts[-2:])


def _text_of(root: Path, path: Path) -> str:
    require_no_outward_link(root, path)
    try:
        return read_input(str(path))
    except OSError as error:
        raise RelayError(
            f"{path} cannot be opened: {error.strerror}.", "Check its permissions."
        ) from None
