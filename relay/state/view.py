"""A project's documents and settings, as some tree has them."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

from relay.caching import cached_property
from relay.documents.manifest import Manifest, parse_manifest
from relay.documents.tasks import Task, TaskList, parse_id, task_id
from relay.errors import RelayError
from relay.state import layout
from relay.state.tree import Tree
from relay.workspace import files

if TYPE_CHECKING:
    from relay.documents.decisions import Decisions
    from relay.documents.log import Log, LogEntry
    from relay.documents.pending import Ledger, Pending

Document = TypeVar("Document", TaskList, "Log", "Decisions")

DOCUMENT_LIMIT = 50 * files.MEGABYTE
MANIFEST_LIMIT = files.MEGABYTE
# The length of each half of a folded file's mark.
_HALF = 8


@lru_cache(maxsize=4)
def _parsed(kind: Callable[[str, str], Any], text: str, language: str) -> Any:
    """A server reads the same text again and again. Keyed by that text, this is never stale."""
    return kind(text, language)


class ProjectView:
    """Read-only, and with no path: it may be a commit. Each file is read once, when first needed.

    `folder_name` is what the project is called if its manifest does not say.
    """

    def __init__(self, tree: Tree, folder_name: str) -> None:
        self.tree = tree
        self._folder_name = folder_name
        self._bytes: dict[str, bytes | None] = {}

    def raw(self, name: str) -> bytes | None:
        if name not in self._bytes:
            limit = MANIFEST_LIMIT if name == layout.MANIFEST else DOCUMENT_LIMIT
            self._bytes[name] = self.tree.read(name, limit)
        return self._bytes[name]

    def text(self, name: str) -> str | None:
        data = self.raw(name)
        if data is None:
            return None
        return files.decode(data, name)

    def loose_text(self, name: str) -> str:
        """Return a file's text for searching, whatever its encoding; "" if it is missing."""
        if self.tree.is_folder(name):
            return ""
        return files.decode_loosely(self.raw(name) or b"")

    def names_in(self, folder: str) -> list[str]:
        return self.tree.list(folder)

    def inside(self, name: str) -> str | None:
        """Where a name really leads, relative to the project; None if it leaves the project."""
        return self.tree.resolve(name)

    @cached_property
    def manifest(self) -> Manifest:
        text = self.text(layout.MANIFEST)
        return parse_manifest("{}" if text is None else text)

    @property
    def name(self) -> str:
        return " ".join(self.manifest.project_name.split()) or self._folder_name

    @cached_property
    def language(self) -> str:
        return self.manifest.language or TaskList(self.text(layout.TASKS) or "").language

    @cached_property
    def tasks(self) -> TaskList:
        stored = self._stored(TaskList, layout.TASKS)
        if not self.pending_names:
            return stored
        from relay.documents.pending import tasks_after

        return tasks_after(stored.add(self.unarchived_tasks), self.pending)

    @cached_property
    def log(self) -> Log:
        from relay.documents.log import Log

        stored = self._stored(Log, layout.LOG)
        if not self.pending_names:
            return stored
        from relay.documents.pending import log_after

        return log_after(stored, self.pending)

    @cached_property
    def decisions(self) -> Decisions:
        from relay.documents.decisions import Decisions

        stored = self._stored(Decisions, layout.DECISIONS)
        if not self.pending_names:
            return stored
        from relay.documents.pending import decisions_after

        return decisions_after(stored, self.pending)

    @cached_property
    def pending_names(self) -> list[str]:
        """The handoffs that wait in files of their own, as they do with `pullRequests` on."""
        return [name for name in self.names_in(layout.PENDING) if name.endswith(".md")]

    @cached_property
    def pending(self) -> list[Pending]:
        """What those files hold, in the same order, and with the ids that their tasks have now.

        A stacked branch may bring back one that was folded before. That holds nothing or, if it
        was edited since, only the tasks, entries and decisions that are new.
        """
        from relay.documents.log import Log
        from relay.documents.pending import Pending, following_new_ids
        from relay.documents.renumbering import new_ids_in

        if not self.pending_names:
            return []
        folded = self._stored(Log, layout.LOG).folded
        # Release 0.2.0 stored only the second half of each mark.
        names, versions = {mark[:-_HALF] for mark in folded}, {mark[-_HALF:] for mark in folded}
        handoffs = []
        for name in self.pending_names:
            mark = self.pending_mark(name) if folded else ""
            if mark[_HALF:] in versions:
                handoffs.append(Pending())
                continue
            handoff = Pending.parse(self.text(name) or "")
            if mark and mark[:_HALF] in names:
                handoff = handoff.not_yet_in(self.stored_ledger, self.stored_archive)
            handoffs.append(handoff)
        new_ids = new_ids_in(self.stored_archive) | new_ids_in(self._stored(TaskList, layout.TASKS))
        return following_new_ids(handoffs, new_ids)

    def pending_mark(self, name: str) -> str:
        """Return how the log remembers a folded file: a digest of its name, then of its words."""
        words = (self.text(name) or "").split()
        return files.digest(name)[:_HALF] + files.digest(name, words)[:_HALF]

    @cached_property
    def unread_pending_lines(self) -> dict[str, int]:
        """The pending files that a fold would lose text of, each with the first such line."""
        from relay.documents.pending import first_unread_line

        lines = {name: first_unread_line(self.text(name) or "") for name in self.pending_names}
        return {name: line for name, line in lines.items() if line}

    @cached_property
    def stored_ledger(self) -> Ledger:
        """TASKS, LOG and DECISIONS as their own files have them."""
        from relay.documents.decisions import Decisions
        from relay.documents.log import Log
        from relay.documents.pending import Ledger

        return Ledger(
            tasks=self._stored(TaskList, layout.TASKS),
            log=self._stored(Log, layout.LOG),
            decisions=self._stored(Decisions, layout.DECISIONS),
        )

    @cached_property
    def ledger(self) -> Ledger:
        """TASKS, LOG and DECISIONS with the pending handoffs applied."""
        from relay.documents.pending import Ledger

        return Ledger(tasks=self.tasks, log=self.log, decisions=self.decisions)

    def _stored(self, kind: type[Document], name: str) -> Document:
        parse: Callable[[str, str], Document] = kind
        document: Document = _parsed(parse, self.text(name) or "", self.language)
        return document

    @cached_property
    def stored_archive(self) -> TaskList:
        """The archived tasks as their own file has them."""
        return TaskList(self.text(layout.ARCHIVED_TASKS) or "", self.language)

    @cached_property
    def unarchived_tasks(self) -> list[Task]:
        """The archived tasks that a pending handoff changes, and so brings back into TASKS."""
        if not self.pending_names or not self.stored_archive.text:
            return []
        from relay.documents.pending import changed_task_ids

        numbers = self._stored(TaskList, layout.TASKS).numbers_by_offset().values()
        missing = changed_task_ids(self.pending) - set(map(task_id, numbers))
        if not missing:
            return []
        return [task for task in self.stored_archive if task.id in missing]

    @cached_property
    def archived_tasks(self) -> TaskList:
        return self.stored_archive.replace_all((task, "") for task in self.unarchived_tasks)

    @cached_property
    def log_archives(self) -> dict[str, Log]:
        """The chain of older logs that the pointers lead to, newest first."""
        archives: dict[str, Log] = {}
        log = self.log
        while log.archive:
            name = self.inside(log.archive[1].strip())
            # A pointer is a user's text: it may lead out of the project, or round in a circle.
            if name is None or name == layout.LOG or name in archives:
                break
            if self.tree.is_folder(name) or (text := self.text(name)) is None:
                break
            log = archives[name] = type(log)(text, self.language)
        return archives

    @property
    def logs(self) -> tuple[Log, ...]:
        return self.log, *self.log_archives.values()

    @cached_property
    def entries(self) -> list[LogEntry]:
        """Every log entry, archived ones too, newest first."""
        entries: list[LogEntry] = []
        for log in self.logs:
            entries.extend(log)
        return entries

    @cached_property
    def finishing_entries(self) -> dict[str | None, LogEntry]:
        """The newest log entry that finishes each task."""
        return {one.task: one for one in reversed(self.entries) if one.outcome == "done"}

    def find_task(self, task_id: str) -> Task | None:
        return self.tasks.by_id.get(task_id) or self.archived_tasks.by_id.get(task_id)

    def task(self, name: str) -> Task:
        """The task that a user has named, as `T4` or `t004`."""
        task_id = parse_id(name)
        if task := self.find_task(task_id):
            return task
        raise RelayError(
            f"There is no task {task_id}.",
            "See `relay task list`, or add it with `relay task add`.",
        )

    def is_document(self, path: str) -> bool:
        """Whether a path is one of the protocol's texts, as opposed to code or settings."""
        if path in layout.CORE_FILES or path in self.manifest.entry_files:
            return True
        if path.startswith((f"{layout.ARCHIVE}/", f"{layout.PENDING}/")) and path.endswith(".md"):
            return True
        return path in self.log_archives

    def is_mergeable(self, path: str) -> bool:
        """Whether relay can merge a file by task and entry."""
        name = path.removeprefix(f"{layout.ARCHIVE}/")
        return name in layout.LEDGER_FILES or path in self.log_archives

    def is_a_record(self, path: str) -> bool:
        """Whether a file is relay's record of the work, and so no part of the work itself."""
        return layout.is_bookkeeping(path) or self.is_mergeable(path)
