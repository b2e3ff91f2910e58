"""With `pullRequests` on: decide where changes to TASKS, LOG and DECISIONS are written."""

import os
from dataclasses import replace
from datetime import datetime, timezone
from typing import TYPE_CHECKING

from relay.documents.pending import Ledger, Pending, first_unread_line, ledger_after
from relay.documents.prose import prose
from relay.state import layout
from relay.state.default_branch import known_default_branch
from relay.workspace import files

if TYPE_CHECKING:
    from relay.state.edit import Edit
    from relay.state.project import Project


def is_on_a_side_branch(project: "Project") -> bool:
    """Whether this branch must leave the three files alone, since it will be a pull request."""
    if not project.uses_pull_requests(project.branch_task) or (repo := project.repo) is None:
        return False
    return repo.branch() != known_default_branch(project)


def write_pending(edit: "Edit", new: Ledger) -> None:
    """Put the changes in this branch's draft, which the next log entry completes."""
    draft = None
    if edit.pending_names and not edit.keeps_apart and _is_draft(edit, edit.pending_names[-1]):
        draft = edit.pending_names[-1]
    completed = edit.pending[:-1] if draft else edit.pending
    stored = edit.stored_ledger
    if not edit.keeps_apart:
        stored = _reset_to_committed(edit) or stored
    stored = replace(stored, tasks=stored.tasks.add(edit.unarchived_tasks))
    pending = Pending.between(ledger_after(stored, completed), new)
    if pending != Pending():
        edit.new_pending_name = edit.new_pending_name or draft or new_pending_name(edit)
        edit.write(edit.new_pending_name, pending.text())
    elif draft:
        edit.delete(draft)


def fold_pending(edit: "Edit", ledger: Ledger) -> Ledger:
    """Remove the pending files. Return the documents that the caller must store in their place."""
    if not edit.pending_names:
        return ledger
    if edit.unarchived_tasks:
        edit.write(layout.ARCHIVED_TASKS, edit.archived_tasks.text)
    for name in edit.pending_names:
        edit.delete(name)
    marks = [edit.pending_mark(name) for name in edit.pending_names]
    return replace(ledger, log=ledger.log.with_folded(marks))


def _is_draft(project: "Project", name: str) -> bool:
    # A committed file may already be folded elsewhere, and changing it would then conflict.
    is_committed = project.repo and project.repo.show("HEAD", name) is not None
    text = project.text(name) or ""
    return not is_committed and not Pending.parse(text).log and not first_unread_line(text)


def _reset_to_committed(edit: "Edit") -> Ledger | None:
    """Undo uncommitted changes to tasks and entries that came along from the default branch.

    Return the documents as they are committed; None if nothing was put back.
    """
    if edit.repo is None or not is_on_a_side_branch(edit) or edit.repo.head() is None:
        return None
    committed, stored = edit.at("HEAD").stored_ledger, edit.stored_ledger
    pairs = list(zip(committed.documents, stored.documents, strict=True))
    for old, new in pairs:
        if [line for _, line in prose(old)] != [line for _, line in prose(new)]:
            return None  # A person's own edit, which only the file itself can hold.
    for name, (old, new) in zip(layout.LEDGER_FILES, pairs, strict=True):
        text = old.text.replace("\r\n", "\n").replace("\n", new.newline)
        if text != new.text:
            edit.write_bytes(name, files.encode_like(text, edit.raw(name)))
    return committed


def new_pending_name(project: "Project") -> str:
    stamp = f"{layout.PENDING}/{datetime.now(timezone.utc):%Y%m%d-%H%M%S-%f}"
    # It must sort after the files that it builds on, whatever the clocks say.
    if project.pending_names:
        stamp = max(stamp, project.pending_names[-1].removesuffix(".md") + "x")
    return f"{stamp}-{os.urandom(3).hex()}.md"
