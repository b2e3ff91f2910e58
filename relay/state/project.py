"""A read-only view of a project. Each file is read once, when it is first needed."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from relay.documents.manifest import Manifest, parse_manifest
from relay.documents.tasks import Task, TaskList, parse_id
from relay.errors import RelayError
from relay.state import layout
from relay.workspace import files, transaction
from relay.workspace.checkout import Checkout, find_checkout
from relay.workspace.journal import Scope
from relay.workspace.local_state import require_local

if TYPE_CHECKING:
    from relay.documents.decisions import Decisions
    from relay.documents.log import Entry, Log
    from relay.documents.pending import Ledger
    from relay.workspace.destroy import Destroyer
    from relay.workspace.repo import Repo

Document = TypeVar("Document", TaskList, "Log", "Decisions")
Root = str | os.PathLike[str] | None
Reader = Callable[[str], bytes | None]

DOCUMENT_LIMIT = 50 * files.MEGABYTE
MANIFEST_LIMIT = files.MEGABYTE


def find_root(start: Root = None) -> Path | None:
    """The nearest folder upwards with a manifest, without leaving the git checkout."""
    folder = existing_folder(start)
    for candidate in (folder, *folder.parents):
        if (candidate / layout.MANIFEST).exists():
            return candidate
        if (candidate / ".git").is_file():
            break
    return None


def existing_folder(path: Root) -> Path:
    folder = Path(path or ".").expanduser().resolve()
    if not folder.is_dir():
        raise RelayError(f"{folder} is not a folder.", "Name the project's folder with --root.")
    return folder


def open_project(start: Root = None) -> Project:
    project = Project(find_root(start) or existing_folder(start))
    # First, since a crash may have been in the making or removing of the manifest.
    transaction.recover(project.scope)
    if not (project.root / layout.MANIFEST).exists():
        if outer := find_root(start):
            return open_project(outer)
        raise RelayError(
            f"{existing_folder(start)} is not in a relay project: there is no {layout.MANIFEST}.",
            "Run `relay onboard` in an existing repository or `relay init` for a new one; "
            "or name the project with --root.",
        )
    _ = project.manifest  # A broken or newer manifest stops every command before it writes.
    return project


@lru_cache(maxsize=4)
def _parsed(kind: Callable[[str, str], Any], text: str, language: str) -> Any:
    """A server reads the same text again and again. Keyed by that text, this is never stale."""
    return kind(text, language)


class Project:
    """The working tree's files, or with a `reader` those of a commit."""

    def __init__(self, root: Path, reader: Reader | None = None) -> None:
        self.root = root
        self._reader = reader
        self._lister: Callable[[str], list[str]] | None = None
        self._bytes: dict[str, bytes | None] = {}

    def at(self, revision: str, repo: Repo | None = None) -> Project:
        """The project as a commit or tree has it."""
        source = repo or self.require_repo()
        project = Project(self.root, lambda name: source.show(revision, name))
        project._lister = lambda folder: source.files_in(revision, folder)
        return project

    def raw(self, name: str) -> bytes | None:
        if name not in self._bytes:
            self._bytes[name] = self._reader(name) if self._reader else self._read_from_disk(name)
        return self._bytes[name]

    def _read_from_disk(self, name: str) -> bytes | None:
        path = self.root / name
        # A link to a device or a pipe would be read for ever.
        if path.exists() and not (path.is_file() or path.is_dir()):
            raise RelayError(f"{name} is not a regular file.", "Replace it with one.")
        return files.read_bytes(path, MANIFEST_LIMIT if name == layout.MANIFEST else DOCUMENT_LIMIT)

    def text(self, name: str) -> str | None:
        data = self.raw(name)
        return None if data is None else files.decode(data, name)

    def loose_text(self, name: str) -> str:
        """For searching a file that relay never edits, whatever its encoding."""
        data = b"" if (self.root / name).is_dir() else self.raw(name) or b""
        return files.decode_loosely(data)

    def overlaid(self, contents: Mapping[str, bytes | None]) -> Project:
        """The project as it would be with these files in it."""
        return Project(
            self.root, lambda name: contents[name] if name in contents else self.raw(name)
        )

    def names_in(self, folder: str) -> list[str]:
        """The files directly inside a folder."""
        if self._lister:
            return self._lister(folder)
        inside = (self.root / folder).glob("[!.]*")
        return sorted(f"{folder}/{path.name}" for path in inside if path.is_file())

    @cached_property
    def manifest(self) -> Manifest:
        text = self.text(layout.MANIFEST)
        return parse_manifest("{}" if text is None else text)

    @property
    def name(self) -> str:
        return " ".join(self.manifest.project_name.split()) or self.root.name

    @cached_property
    def language(self) -> str:
        return self.manifest.language or TaskList(self.text(layout.TASKS) or "").language

    @cached_property
    def tasks(self) -> TaskList:
        return self.ledger.tasks if self.pending_names else self._stored(TaskList, layout.TASKS)

    @cached_property
    def log(self) -> Log:
        from relay.documents.log import Log

        return self.ledger.log if self.pending_names else self._stored(Log, layout.LOG)

    @cached_property
    def decisions(self) -> Decisions:
        from relay.documents.decisions import Decisions

        pending = self.pending_names
        return self.ledger.decisions if pending else self._stored(Decisions, layout.DECISIONS)

    @cached_property
    def pending_names(self) -> list[str]:
        return [name for name in self.names_in(layout.PENDING) if name.endswith(".md")]

    @cached_property
    def stored_ledger(self) -> Ledger:
        """TASKS, LOG and DECISIONS as their own files have them."""
        from relay.documents.decisions import Decisions
        from relay.documents.log import Log
        from relay.documents.pending import Ledger

        tasks, log = self._stored(TaskList, layout.TASKS), self._stored(Log, layout.LOG)
        return Ledger(tasks, log, self._stored(Decisions, layout.DECISIONS))

    @cached_property
    def ledger(self) -> Ledger:
        """The same, with the pending handoffs applied."""
        from relay.documents.pending import Pending

        ledger = self.stored_ledger
        for name in self.pending_names:
            ledger = Pending.parse(self.text(name) or "").applied_to(ledger)
        return ledger

    def _stored(self, kind: type[Document], name: str) -> Document:
        parse: Callable[[str, str], Document] = kind
        document: Document = _parsed(parse, self.text(name) or "", self.language)
        return document

    @cached_property
    def archived_tasks(self) -> TaskList:
        return TaskList(self.text(f"{layout.ARCHIVE}/{layout.TASKS}") or "", self.language)

    @cached_property
    def log_archives(self) -> dict[str, Log]:
        """The chain of older logs that the pointers lead to, newest first."""
        archives: dict[str, Log] = {}
        log = self.log
        while log.archive:
            name = self.inside(log.archive[1].strip())
            if name is None or name == layout.LOG or name in archives:
                break
            if (self.root / name).is_dir() or (text := self.text(name)) is None:
                break
            log = archives[name] = type(log)(text, self.language)
        return archives

    @property
    def logs(self) -> tuple[Log, ...]:
        return self.log, *self.log_archives.values()

    @cached_property
    def entries(self) -> list[Entry]:
        """Every log entry, archived ones too, newest first."""
        return [entry for log in self.logs for entry in log]

    def find_task(self, id: str) -> Task | None:
        return self.tasks.by_id.get(id) or self.archived_tasks.by_id.get(id)

    def task(self, name: str) -> Task:
        id = parse_id(name)
        if task := self.find_task(id):
            return task
        raise RelayError(
            f"There is no task {id}.", "See `relay task list`, or add it with `relay task add`."
        )

    def is_document(self, path: str) -> bool:
        """Whether a path is one of the protocol's texts, as opposed to code or settings."""
        return (
            path in layout.CORE_FILES
            or path in self.manifest.entry_files
            or (
                path.startswith((f"{layout.ARCHIVE}/", f"{layout.PENDING}/"))
                and path.endswith(".md")
            )
            or path in self.log_archives
        )

    def is_mergeable(self, path: str) -> bool:
        """Whether relay can merge a file by task and entry."""
        name = path.removeprefix(f"{layout.ARCHIVE}/")
        return name in layout.LEDGER_FILES or path in self.log_archives

    def inside(self, name: str) -> str | None:
        """Where a path really leads, relative to the root; None if it leaves the project."""
        real = files.relative_inside(self.root, self.root / name)
        return None if real is None else real.as_posix()

    @cached_property
    def checkout(self) -> Checkout | None:
        return find_checkout(self.root)

    @cached_property
    def repo(self) -> Repo | None:
        from relay.workspace.repo import open_repo

        return open_repo(self.root)

    @property
    def why_no_git(self) -> str:
        return "git is not installed" if self.checkout else "this folder is not a git repository"

    def require_repo(self) -> Repo:
        if self.repo is None:
            fix = "Install git." if self.checkout else "Run `git init` and commit your files."
            raise RelayError(f"This needs git, but {self.why_no_git}.", fix)
        return self.repo

    @cached_property
    def main_root(self) -> Path:
        """This project in the main checkout, whose claims and lock all worktrees share."""
        if self.checkout is None:
            return self.root
        return self.checkout.main_top / self.root.relative_to(self.checkout.top)

    @cached_property
    def _state_dir(self) -> Path:
        """The only way to the run state, so that none is read before it is known to be ours."""
        require_local(self.main_root, ".relay", layout.LOCAL_FOLDERS)
        return self.main_root / ".relay"

    @property
    def run_dir(self) -> Path:
        return self._state_dir / "run"

    @property
    def claims_dir(self) -> Path:
        return self._state_dir / "claims"

    @property
    def scope(self) -> Scope:
        return Scope(self.main_root, self.run_dir)

    def destroyer(self) -> Destroyer:
        from relay.workspace.destroy import Destroyer
        from relay.workspace.trash import Trash

        if self.checkout is None:
            return Destroyer(self.root, None, Trash(self._state_dir / "trash"))
        # In git's folder, the trash outlives `eject` and `git clean`, and no test runner finds it.
        return Destroyer(self.root, self.repo, Trash(self.checkout.common_dir / "relay-trash"))

    def work_path(self, name: str) -> Path:
        return self.run_dir / "work" / f"{name}.json"
