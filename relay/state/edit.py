"""The one way to change a project: under its lock, all at once."""

from __future__ import annotations

import os
import posixpath
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from relay.documents.log import Log
from relay.documents.tasks import TaskList
from relay.errors import RelayError
from relay.state import agreed_queue, layout
from relay.state.caller import is_planner_of, refuse_reviewers_and_planners
from relay.state.location import remember_home
from relay.state.project import Project
from relay.state.run_state import Record
from relay.workspace import files, transaction
from relay.workspace.journal import Write

if TYPE_CHECKING:
    from relay.documents.decisions import Decisions
    from relay.documents.pending import Ledger
    from relay.workspace.destroy import Destroyer
    from relay.workspace.transaction import Step

T = TypeVar("T")

_FILE_OF = {TaskList: layout.TASKS, Log: layout.LOG}


class Edit(Project):
    """A fresh view of the project that collects changes. It reads what stood before them."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self._writes: dict[Path, Write] = {}
        self._saved: dict[type, Any] = {}
        # The pending file that this edit has started. Each further `save` rewrites it.
        self.new_pending_name: str | None = None
        # The project's own files among the writes.
        self.written: list[str] = []
        # Set where an agent at work changes the tasks, which its handoff must then answer for.
        self.is_by_the_agent = False
        # Set where only this edit's lines will be committed, so it must take in no others.
        self.keeps_apart = False

    def and_then(self) -> Edit:
        """The same transaction, reading the project as its changes so far will leave it."""
        edit = Edit(self.root)
        edit._writes, edit.written = self._writes, self.written
        edit.is_by_the_agent, edit.keeps_apart = self.is_by_the_agent, self.keeps_apart
        edit._bytes = {name: self._writes[self.root / name].new for name in self.written}
        return edit

    def names_in(self, folder: str) -> list[str]:
        written = [name for name in self.written if posixpath.dirname(name) == folder]
        names = sorted({*super().names_in(folder), *written})
        return [name for name in names if self.raw(name) is not None]

    def save(self, *documents: TaskList | Log | Decisions, fold: bool = False) -> None:
        """Store new versions of the documents: in their own files, or in a pending one.

        With `fold`, the pending handoffs move into the files too, unless this is a side branch or
        one of them holds text that would be lost.
        """
        for document in documents:
            if isinstance(document, TaskList) and not self.is_by_the_agent:
                agreed_queue.follow(self, document)
        if self.pending_names or self.uses_pull_requests(self.branch_task):
            from relay.state import pending

            ledger = self._ledger_with(documents)
            can_fold = fold and not self.unread_pending_lines and not self.keeps_apart
            if pending.is_on_a_side_branch(self) or (self.pending_names and not can_fold):
                pending.write_pending(self, ledger)
                return
            documents = pending.fold_pending(self, ledger).documents
        for document in documents:
            name = _FILE_OF.get(type(document), layout.DECISIONS)
            if document.text != (self.text(name) or ""):
                self.write(name, document.text)

    def _ledger_with(self, documents: Iterable[TaskList | Log | Decisions]) -> Ledger:
        """All three documents, with every version that this edit has saved so far."""
        from relay.documents.decisions import Decisions
        from relay.documents.pending import Ledger

        for document in documents:
            self._saved[type(document)] = document
        return Ledger(
            tasks=self._saved.get(TaskList, self.ledger.tasks),
            log=self._saved.get(Log, self.ledger.log),
            decisions=self._saved.get(Decisions, self.ledger.decisions),
        )

    def write(self, name: str, text: str) -> None:
        """Replace a file of the project, in the encoding that it has."""
        self.write_bytes(name, files.encode_like(text, self.raw(name)))

    def write_bytes(self, name: str, content: bytes | None, mode: int | None = None) -> None:
        if (real := self.inside(name)) is None:
            raise RelayError(
                f"{name} leads outside the project, where relay never writes.",
                f"Replace the link with a real file or folder for {name}.",
            )
        old = self.raw(name)
        if content == old:
            return
        self.refuse_case_twin(name)
        path = self.root / real
        if earlier := self._writes.get(path):
            old = earlier.old  # What is on disk, and not what `and_then` shows.
        self._writes[path] = Write(path=path, old=old, new=content, mode=mode)
        self.written.append(real)

    def delete(self, name: str) -> None:
        self.write_bytes(name, None)

    def back_up(self, name: str) -> str:
        """Keep a copy of a file beside it, and return the copy's name."""
        backup = f"{name}{layout.BACKUP_MARK}{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}"
        while (self.root / backup).exists():
            backup += "+"
        mode = (self.root / name).stat().st_mode & 0o777
        self._writes[self.root / backup] = Write(
            path=self.root / backup, old=None, new=self.raw(name), mode=mode
        )
        return backup

    def store(self, record: Record[T], value: T) -> None:
        """Replace a record of the run state, along with the other changes."""
        self.put(record.path, record.encoded(value))

    def forget(self, record: Record[Any]) -> None:
        self.put(record.path, None)

    def put(self, path: Path, content: bytes | None, mode: int | None = None) -> None:
        """Replace a file that is not the project's own, such as a claim or a git hook."""
        self._writes[path] = Write(path=path, old=files.read_bytes(path), new=content, mode=mode)

    def keep_replaced(self, destroyer: Destroyer, names: Iterable[str]) -> None:
        """Make sure that what the collected writes will destroy in these files is kept."""
        for name in dict.fromkeys(names):
            write = self._writes.get(self.root / (self.inside(name) or name))
            if write and write.old is not None and write.old != write.new:
                destroyer.keep_content(write.path.relative_to(self.root).as_posix(), write.old)

    def discard(self) -> None:
        self._writes.clear()

    def apply(self, commit: Step | None = None) -> str | None:
        """Make the collected changes, then the commit, whose id is returned.

        If the commit fails, the changes are undone and stay collected for another try.
        """
        made = transaction.apply(self.scope, self.root, list(self._writes.values()), commit)
        self.discard()
        return made

    def refuse_case_twin(self, name: str) -> None:
        """Refuse a name that differs from an existing one only by letter case.

        Two names that differ only by case are one file on macOS and Windows.
        """
        path = self.root / name
        if not path.parent.is_dir():
            return
        siblings = os.listdir(path.parent)  # noqa: PTH208
        twins = [sibling for sibling in siblings if sibling.lower() == path.name.lower()]
        if twins and path.name not in twins:
            raise RelayError(
                f"{twins[0]} exists, and {name} would differ from it only by letter case.",
                f"Rename it (`git mv {twins[0]} {path.name}`, or otherwise), then repeat this.",
            )


@contextmanager
def editing(project: Project) -> Iterator[Edit]:
    """Take the lock, and apply what the block collects unless it raises."""
    if not is_planner_of(project):
        refuse_reviewers_and_planners()
    with transaction.locked(project.scope):
        edit = Edit(project.root)
        remember_home(edit)
        yield edit
        edit.apply()
