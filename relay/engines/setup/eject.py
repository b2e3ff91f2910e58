"""Take relay out of a project."""

import json
import shutil
from dataclasses import dataclass

from relay.documents import marked_block
from relay.documents.entry_file import EntryFile
from relay.engines.branches.merge_driver import unregister_driver
from relay.engines.result import Result
from relay.engines.setup import connect
from relay.errors import Refused
from relay.projection import entry_files, scaffold
from relay.state import layout
from relay.state.edit import Edit, editing
from relay.state.held import all_held
from relay.state.parked import NOTES, PARKED
from relay.state.project import Project, Root, open_project
from relay.state.work import all_work
from relay.wording import first_few
from relay.workspace import files


@dataclass(frozen=True)
class Ejected(Result):
    removed: tuple[str, ...]
    restored: tuple[str, ...]


def eject(root: Root, *, everything: bool = False) -> Ejected:
    """Remove what relay generated. With `everything`, the core files that it made go too."""
    project = open_project(root)
    if project.root != project.main_root:
        raise Refused("This is a linked worktree.", f"Run it in {project.main_root}.")
    untracked = _untracked(project)
    with editing(project) as edit:
        if edit.pending_names and not everything:
            raise Refused(
                "Some handoffs are only in .relay/pending/.", "Run `relay sync --fold` first."
            )
        texts = {**connect.disconnected(edit, connect.NAMES), **_without_generated_text(edit)}
        texts.update(dict.fromkeys(_own_files(edit, everything)))
        texts = {name: text for name, text in texts.items() if _would_change(edit, name, text)}
        destroyer = edit.destroyer()
        if notes := _notes_not_in_the_log(edit):
            destroyer.keep_content("notes-not-in-the-log.md", notes.encode(errors="replace"))
        if hook := connect.own_git_hook(edit):
            connect.remove_git_hook(edit, hook, destroyer)
        backups = dict.fromkeys(_redundant_backups(edit, texts))
        connect.apply_texts(edit, {**texts, **backups}, destroyer)
        notices = [*destroyer.notices, *_leave_git(edit)]
    for folder in (project.run_state.folder, project.claims_dir):
        shutil.rmtree(folder, ignore_errors=True)
    files.remove_empty_folders_above(project.run_state.folder, project.root)
    if exposed := sorted(_untracked(project) - untracked):
        notices.append(
            f"git no longer ignores {first_few(exposed)}: see to .gitignore before you commit."
        )
    removed = tuple(name for name, text in texts.items() if text is None)
    return Ejected(
        removed, tuple(name for name in texts if name not in removed), notices=(*notices,)
    )


def _would_change(edit: Edit, name: str, text: str | None) -> bool:
    if text is None:  # A file that is to be deleted need not be text.
        return edit.raw(name) is not None
    return text != edit.text(name)


def _untracked(project: Project) -> frozenset[str]:
    return project.repo.status().untracked if project.repo else frozenset()


def _without_generated_text(edit: Edit) -> dict[str, str | None]:
    texts = {}
    for path in filter(None, (target.path for target in entry_files.targets(edit))):
        if entry := EntryFile.parse(edit.text(path) or ""):
            if not entry.is_untouched:
                edit.back_up(path)
            texts[path] = entry.user_text
    for name in (".gitignore", ".gitattributes"):
        if edit.inside(name) and marked_block.START in edit.loose_text(name):
            texts[name] = marked_block.without_block(edit.text(name) or "")
    # An empty file stays only if the user had it before.
    return {name: text if text or _backups(edit, name) else None for name, text in texts.items()}


def _own_files(edit: Edit, everything: bool) -> list[str]:
    generated = (layout.VERIFY, layout.WORKFLOW)
    names = [name for name in generated if scaffold.is_ours(edit.loose_text(name).encode())]
    if everything:
        names += [
            name for name in layout.CORE_FILES if name not in edit.manifest.files_before_onboarding
        ]
        folders = (layout.ARCHIVE, layout.PENDING, layout.TEMPLATES)
        names += [
            f"{folder}/{path.name}"
            for folder in folders
            for path in (edit.root / folder).glob("*")
            if path.is_file()
        ]
    # Deleting a name that is a link, or lies behind one, would delete the file that it leads to.
    return [*(name for name in names if edit.inside(name) == name), layout.MANIFEST]


def _notes_not_in_the_log(project: Project) -> str:
    """Notes, and handoffs that are held, live in the run state alone."""
    lines = []
    for work in all_work(project):
        for note in work.notes:
            label = "Dead end" if note.dead_end else "Note"
            lines.append(
                f"- {label}, {work.task or 'no task'}, {note.when} {note.model}: {note.text}"
            )
    for held in all_held(project):
        said = {key: value for key, value in held.handoff.items() if value}
        lines.append(f"- Held handoff, {held.name}: {json.dumps(said, ensure_ascii=False)}")
    return "".join(f"{line}\n" for line in lines)


def _redundant_backups(edit: Edit, texts: dict[str, str | None]) -> list[str]:
    return [
        backup
        for name, text in texts.items()
        for backup in _backups(edit, name)
        if text is not None and edit.raw(backup) == files.encode_like(text, edit.raw(name))
    ]


def _backups(edit: Edit, name: str) -> list[str]:
    path = edit.root / name
    found = path.parent.glob(f"{path.name}{layout.BACKUP_MARK}*")
    return [one.relative_to(edit.root).as_posix() for one in found]


def _leave_git(edit: Edit) -> list[str]:
    if (repo := edit.repo) is None:
        return []
    unregister_driver(repo)
    if saved := list(repo.refs(NOTES, PARKED, layout.TASK_BRANCHES)):
        return [f"These refs may hold work, so they stay: {', '.join(saved[:10])}."]
    return []
