"""Bring the entry files into line with their templates, and mend what merges leave."""

from dataclasses import dataclass

from relay.documents import pending
from relay.documents.entry_file import EntryFile
from relay.engines.result import Result
from relay.engines.setup import merge_repair
from relay.engines.setup.archive_repair import rejoin_archived_tasks
from relay.engines.setup.shared_templates import copy_templates
from relay.errors import Refused
from relay.projection import entry_files
from relay.state import layout
from relay.state.edit import Edit, editing
from relay.state.pending import is_on_a_side_branch
from relay.state.project import Project, Root, open_project
from relay.wording import first_few


@dataclass(frozen=True)
class Synced(Result):
    """The files that a sync changed; with `check`, those that it would change."""

    changed: tuple[str, ...]
    check: bool = False


def sync(
    root: Root, *, check: bool = False, fold: bool = False, source: str | None = None
) -> Synced:
    """Regenerate the entry files, and mend what merges left; with `fold`, fold handoffs in.

    `source` is a folder or git URL with a team's templates, which is remembered.
    """
    project = open_project(root)
    if check:
        return _check(project, fold=fold)
    if fold and is_on_a_side_branch(project):
        raise Refused(
            "Folding on this branch would make it conflict.", "Run it on the default branch."
        )
    with editing(project) as edit:
        notices = copy_templates(edit, source)
        notices += _resolve_conflicts(edit.and_then())
        if fold:
            notices += _fold(edit.and_then())
        notices += rejoin_archived_tasks(edit.and_then())
        notices += merge_repair.renumber(edit.and_then())
        notices += merge_repair.renumber_late_entries(edit.and_then())
        notices += _write_entry_files(edit.and_then())
    notices += entry_files.left_alone(project)
    return Synced(changed=tuple(dict.fromkeys(edit.written)), notices=tuple(notices))


def _check(project: Project, *, fold: bool) -> Synced:
    stale = [*_outdated(project), *merge_repair.resolved_conflicts(project)]
    if layout.TASKS not in stale and merge_repair.colliding(project):
        stale.append(layout.TASKS)
    if fold:
        stale += project.pending_names
    if not stale:
        return Synced(changed=(), check=True, notices=tuple(entry_files.left_alone(project)))
    return Synced(
        changed=tuple(stale),
        check=True,
        status="red",
        message=f"Out of date: {', '.join(stale[:20])}.",
        fix="Run `relay sync`.",
    )


def _resolve_conflicts(edit: Edit) -> list[str]:
    resolved = merge_repair.resolved_conflicts(edit)
    if not resolved:
        return []
    for name, text in resolved.items():
        edit.write(name, text)
    return [f"Resolved the conflicts; now run `git add {' '.join(resolved)}`."]


def _fold(edit: Edit) -> list[str]:
    if unread := [f"{name}:{line}" for name, line in edit.unread_pending_lines.items()]:
        raise Refused(
            f"Folding would lose text that relay does not read: {first_few(unread)}.",
            pending.HOW_TO_MEND,
        )
    count = len(edit.pending_names)
    edit.save(fold=True)
    if count == 0:
        return []
    return [f"Pending handoffs folded in: {count}. Commit the result."]


def _outdated(project: Project) -> dict[str, str]:
    """The right text for each entry file that does not have it."""
    outdated = {}
    for target in entry_files.targets(project):
        if not target.path:
            continue
        current = project.text(target.path)
        wanted = entry_files.projected_text(project, target.name, current)
        if wanted != current:
            outdated[target.path] = wanted
    return outdated


def _write_entry_files(edit: Edit) -> list[str]:
    notices = []
    for path, text in _outdated(edit).items():
        old = edit.text(path)
        entry = EntryFile.parse(old or "")
        is_as_generated = entry is not None and entry.is_untouched
        if old and not is_as_generated:
            backup = edit.back_up(path)
            notices.append(f"{path} held text that relay did not write; see {backup}.")
        edit.write(path, text)
    return notices
