"""Take relay out of a project."""

import json
import shutil
from dataclasses import dataclass

from relay.checkouts.start_up_file import remove_start_up_file
from relay.documents import lint_comments, marked_block
from relay.documents.entry_file import EntryFile
from relay.engines.branches.clean import remove_kept_checkouts
from relay.engines.branches.merge_driver import unregister_driver
from relay.engines.result import Result
from relay.engines.saved_work import store
from relay.engines.setup import connect
from relay.errors import Refused
from relay.lifecycle.record import all_held, all_work
from relay.projection import entry_files, ignore_files, scaffold
from relay.state import layout
from relay.state.edit import Edit, editing
from relay.state.project import Project, Root, open_project
from relay.wording import first_few
from relay.workspace import files


@dataclass(frozen=True)
class Ejected(Result):
    """The files that were deleted, and those that were rewritten without relay's part."""

    removed: tuple[str, ...]
    restored: tuple[str, ...]


def eject(root: Root, *, everything: bool = False) -> Ejected:
    """Remove what relay generated. With `everything`, the core files that it made go too."""
    project = open_project(root)
    if project.root != project.main_root:
        raise Refused("This is a linked worktree.", f"Run it in {project.main_root}.")
    untracked_before = _untracked(project)
    with editing(project) as edit:
        if edit.pending_names and not everything:
            raise Refused(
                "Some handoffs are only in .relay/pending/.", "Run `relay sync --fold` first."
            )
        texts = _planned_texts(edit, everything=everything)
        destroyer = edit.destroyer()
        if notes := _notes_not_in_the_log(edit):
            destroyer.keep_content("notes-not-in-the-log.md", notes.encode(errors="replace"))
        if hook := connect.own_git_hook(edit):
            connect.remove_git_hook(edit, hook, destroyer)
        deleted_backups = dict.fromkeys(_redundant_backups(edit, texts))
        connect.apply_texts(edit, {**texts, **deleted_backups}, destroyer)
        notices = [*destroyer.notices, *_leave_git(edit)]

    remove_start_up_file(project)
    remove_kept_checkouts(project)
    for folder in (project.run_state.folder, project.claims_dir, project.root / layout.BUILD):
        shutil.rmtree(folder, ignore_errors=True)
    files.remove_empty_folders_above(project.run_state.folder, project.root)
    if exposed := sorted(_untracked(project) - untracked_before):
        notices.append(
            f"git no longer ignores {first_few(exposed)}: see to .gitignore before you commit."
        )
    return Ejected(
        removed=tuple(name for name, text in texts.items() if text is None),
        restored=tuple(name for name, text in texts.items() if text is not None),
        notices=tuple(notices),
    )


def _planned_texts(edit: Edit, *, everything: bool) -> dict[str, str | None]:
    """The new text of each file that is to change; None for one that is to be deleted."""
    texts = {**connect.disconnected(edit, connect.NAMES), **_without_generated_text(edit)}
    for name in _own_files(edit, everything=everything):
        texts[name] = None
    return {name: text for name, text in texts.items() if _would_change(edit, name, text)}


def _would_change(edit: Edit, name: str, text: str | None) -> bool:
    if text is None:  # A file that is to be deleted need not be text.
        return edit.raw(name) is not None
    return text != edit.text(name)


def _untracked(project: Project) -> frozenset[str]:
    if project.repo is None:
        return frozenset()
    return project.repo.status().untracked


def _without_generated_text(edit: Edit) -> dict[str, str | None]:
    """The user's part of each file that relay shares with them."""
    texts: dict[str, str | None] = {}
    for target in entry_files.targets(edit):
        if not target.path:
            continue
        if entry := EntryFile.parse(edit.text(target.path) or ""):
            if not entry.is_untouched:
                edit.back_up(target.path)
            texts[target.path] = entry.user_text
    for name in ignore_files.WITH_A_BLOCK:
        if edit.inside(name) and marked_block.START in edit.loose_text(name):
            texts[name] = marked_block.without_block(edit.text(name) or "")
    for name in layout.LEDGER_FILES:
        loose = edit.loose_text(name)
        if edit.inside(name) and lint_comments.without_signed_line(loose) != loose:
            texts[name] = lint_comments.without_signed_line(edit.text(name) or "")
    for name, text in texts.items():
        # An empty file stays only if the user had it before, which a backup shows.
        if not text and not _backups(edit, name):
            texts[name] = None
    return texts


def _own_files(edit: Edit, *, everything: bool) -> list[str]:
    """The files that are wholly relay's."""
    names = []
    for name in (layout.VERIFY, layout.WORKFLOW):
        if scaffold.is_ours(edit.loose_text(name).encode()):
            names.append(name)
    if (
        edit.loose_text(ignore_files.BIOME_SETTINGS).strip()
        == ignore_files.BIOME_IGNORES_ALL.strip()
    ):
        names.append(ignore_files.BIOME_SETTINGS)
    if everything:
        for name in layout.CORE_FILES:
            if name not in edit.manifest.files_before_onboarding:
                names.append(name)
        for folder in (layout.ARCHIVE, layout.PENDING, layout.TEMPLATES):
            for path in (edit.root / folder).glob("*"):
                if path.is_file():
                    names.append(f"{folder}/{path.name}")
    # Deleting a name that is a link, or lies behind one, would delete the file that it leads to.
    not_linked = [name for name in names if edit.inside(name) == name]
    return [*not_linked, layout.MANIFEST]


def _notes_not_in_the_log(project: Project) -> str:
    """Return the notes and held handoffs, which only the run state has, as Markdown."""
    lines = []
    for work in all_work(project):
        for note in work.notes:
            label = "Dead end" if note.dead_end else "Note"
            lines.append(
                f"- {label}, {work.task or 'no task'}, {note.when} {note.model}: {note.text}"
            )
    for held in all_held(project):
        filled_in = {key: value for key, value in held.handoff.items() if value}
        lines.append(f"- Held handoff, {held.name}: {json.dumps(filled_in, ensure_ascii=False)}")
    return "".join(f"{line}\n" for line in lines)


def _redundant_backups(edit: Edit, texts: dict[str, str | None]) -> list[str]:
    """The backups that hold exactly what their file is restored to."""
    redundant = []
    for name, text in texts.items():
        if text is None:
            continue
        for backup in _backups(edit, name):
            if edit.raw(backup) == files.encode_like(text, edit.raw(name)):
                redundant.append(backup)
    return redundant


def _backups(edit: Edit, name: str) -> list[str]:
    path = edit.root / name
    found = path.parent.glob(f"{path.name}{layout.BACKUP_MARK}*")
    return [backup.relative_to(edit.root).as_posix() for backup in found]


def _leave_git(edit: Edit) -> list[str]:
    """Remove relay's merge driver, and tell of the refs that stay."""
    repo = edit.repo
    if repo is None:
        return []
    unregister_driver(repo)
    kept = store.saved_here(repo, *store.REASONS)
    if saved := [*(one.ref for one in kept), *repo.refs(layout.TASK_BRANCHES)]:
        return [f"These refs may hold work, so they stay: {', '.join(saved[:10])}."]
    return []
