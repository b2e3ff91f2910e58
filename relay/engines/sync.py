"""Bring the entry files into line with their templates."""

from dataclasses import dataclass

from relay.documents.entry_file import EntryFile
from relay.engines.result import Result
from relay.projection import entry_files
from relay.state.edit import Edit, editing
from relay.state.project import Project, Root, open_project


@dataclass(frozen=True)
class Synced(Result):
    """With `check`, `changed` are the files that a sync would change."""

    changed: tuple[str, ...]
    check: bool = False


def sync(root: Root, *, check: bool = False) -> Synced:
    project = open_project(root)
    if check:
        stale = tuple(_outdated(project))
        if stale:
            message = f"Out of date: {', '.join(stale)}."
            return Synced(stale, True, status="red", message=message, fix="Run `relay sync`.")
        return Synced((), True, notices=_skipped(project))
    with editing(project) as edit:
        notices = _write_entry_files(edit)
    return Synced(tuple(edit.written), notices=(*notices, *_skipped(project)))


def _outdated(project: Project) -> dict[str, str]:
    texts = {
        target.path: entry_files.projected_text(project, target.name, project.text(target.path))
        for target in entry_files.targets(project)
        if target.path
    }
    return {path: text for path, text in texts.items() if text != project.text(path)}


def _write_entry_files(edit: Edit) -> list[str]:
    notices = []
    for path, text in _outdated(edit).items():
        old = edit.text(path)
        entry = EntryFile.parse(old or "")
        if old and not (entry and entry.is_untouched):
            notices.append(f"{path} held text that relay did not write; see {edit.back_up(path)}.")
        edit.write(path, text)
    return notices


def _skipped(project: Project) -> tuple[str, ...]:
    skipped = [target for target in entry_files.targets(project) if not target.path]
    return tuple(f"{target.name} {target.skipped}, so relay left it alone." for target in skipped)
