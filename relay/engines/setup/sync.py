"""Bring the entry files into line with their templates, and mend what merges leave."""

from dataclasses import dataclass

from relay.documents.entry_file import EntryFile
from relay.engines.result import Result
from relay.engines.setup import merge_repair
from relay.engines.setup.shared_templates import copy_templates
from relay.errors import Refused
from relay.projection import entry_files
from relay.state import layout
from relay.state.edit import Edit, editing
from relay.state.pending import is_on_a_side_branch
from relay.state.project import Project, Root, open_project


@dataclass(frozen=True)
class Synced(Result):
    """With `check`, `changed` are the files that a sync would change."""

    changed: tuple[str, ...]
    check: bool = False


def sync(
    root: Root, *, check: bool = False, fold: bool = False, source: str | None = None
) -> Synced:
    """Also resolve conflict markers and colliding ids; with `fold`, apply pending handoffs.

    `source` is a folder or git URL with a team's templates, which is remembered.
    """
    project = open_project(root)
    if check:
        stale = [*_outdated(project), *merge_repair.resolved_conflicts(project)]
        stale += (
            [layout.TASKS] if layout.TASKS not in stale and merge_repair.colliding(project) else []
        )
        if stale := stale + (project.pending_names if fold else []):
            message = f"Out of date: {', '.join(stale[:20])}."
            return Synced((*stale,), True, status="red", message=message, fix="Run `relay sync`.")
        return Synced((), True, notices=_skipped(project))
    if fold and is_on_a_side_branch(project):
        raise Refused(
            "Folding on this branch would make it conflict.", "Run it on the default branch."
        )
    with editing(project) as edit:
        notices = copy_templates(edit, source)
        notices += _resolve_conflicts(edit.and_then())
        notices += _fold(edit.and_then()) if fold else []
        notices += merge_repair.renumber(edit.and_then())
        notices += _write_entry_files(edit.and_then())
    return Synced(tuple(dict.fromkeys(edit.written)), notices=(*notices, *_skipped(project)))


def _resolve_conflicts(edit: Edit) -> list[str]:
    resolved = merge_repair.resolved_conflicts(edit)
    for name, text in resolved.items():
        edit.write(name, text)
    return [f"Resolved the conflicts; now run `git add {' '.join(resolved)}`."] if resolved else []


def _fold(edit: Edit) -> list[str]:
    count = len(edit.pending_names)
    edit.save(fold=True)
    return [f"Pending handoffs folded in: {count}. Commit the result."] if count else []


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
