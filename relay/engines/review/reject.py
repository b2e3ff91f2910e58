"""`relay reject`: a person sends a task back, with the reason."""

import shlex
from dataclasses import dataclass, field, replace
from pathlib import Path

from relay.checkouts.task_worktree import vacate
from relay.documents.commit_message import CommitMessage
from relay.documents.log import LogEntry
from relay.documents.tasks import DONE, OPEN, Task
from relay.engines import arguments
from relay.engines.result import Result
from relay.engines.review import revert
from relay.engines.saved_work.held import clear_held_work
from relay.engines.saved_work.rejected import already_committed, keep_branch, keep_held_work
from relay.engines.session.handoff import Handoff
from relay.errors import Refused
from relay.lifecycle.queue import Queue, record_finished
from relay.lifecycle.unmerged import tip_of
from relay.state import history, layout, shared_claims
from relay.state.caller import Caller, person
from relay.state.claims import remove_claim
from relay.state.commit_style import wordings
from relay.state.edit import Edit, editing
from relay.state.held import checkout_of, find_held
from relay.state.parked import restore_command
from relay.state.project import Project, Root, open_project
from relay.state.run_records import Held
from relay.state.work import forget_work, read_work
from relay.workspace.commit import Commit


@dataclass(frozen=True)
class Rejected(Result):
    """`reverted` are the files taken back, and `saved` is the ref of work that was set aside."""

    task: str | None
    commit: str | None = None
    reverted: tuple[str, ...] = ()
    saved: str = ""
    # The finished tasks that came after it, and wait for it or changed the same files.
    built_on_it: tuple[str, ...] = ()


@dataclass
class _Rejection:
    """What is being rejected, as it is found out."""

    task: Task | None
    held: Held | None
    why: str
    keep_code: bool
    # The branch that the work is on, if that is not the one checked out.
    branch: str = ""
    spans: list[revert.Span] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.task.id if self.task else "this session"


def reject(root: Root, task: str | None = None, *, why: str, keep_code: bool = False) -> Rejected:
    """With no task, it is the one handoff that is held."""
    why = arguments.text("--why", why, required=True)
    project = _where_to_reject(open_project(root), task)
    notices = shared_claims.refresh(project)
    with editing(project) as edit:
        rejection = _what_to_reject(edit, task, why, keep_code)
        result = _carry_out(edit, rejection)
    if rejection.task:
        notices += shared_claims.withdraw(project, rejection.task.id, None)
    return replace(result, notices=(*result.notices, *notices))


def _where_to_reject(project: Project, task: str | None) -> Project:
    """A task's own worktree is about to go, so the main checkout keeps the record."""
    if project.checkout and project.checkout.branch.startswith(f"{layout.BRANCH}T"):
        return Project(project.main_root)
    held = find_held(project, task)
    if held and not held.branch.startswith(f"{layout.BRANCH}T"):
        return checkout_of(project, held)
    return project


def _what_to_reject(edit: Edit, name: str | None, why: str, keep_code: bool) -> _Rejection:
    held = find_held(edit, name)
    if held and not name:
        name = held.task
    if not name and not held:
        raise Refused("Nothing is held.", "Name the task to reject; `relay review` lists them.")
    task = edit.task(name) if name else None
    rejection = _Rejection(task=task, held=held, why=why, keep_code=keep_code)
    if held:
        if held.checkout != str(edit.root):
            rejection.branch = held.branch
        elif edit.repo:
            rejection.spans = revert.committed_before_the_hold(edit, held)
    elif task and task.id in Queue(edit).unmerged:
        rejection.branch = Queue(edit).unmerged[task.id]
    elif task and task.mark == DONE:
        rejection.spans = _finished_work(edit, rejection)
    else:
        raise Refused(
            f"{rejection.name} is neither held nor finished, so there is nothing to reject.",
            f"To tell its next agent something: `relay task edit {rejection.name} --append-notes "
            f"{shlex.quote(why[:100])}`.",
        )
    return rejection


def _finished_work(edit: Edit, rejection: _Rejection) -> list[revert.Span]:
    if rejection.keep_code:
        return []
    spans = revert.committed_work(edit, rejection.name) if edit.repo else []
    if not spans:
        raise Refused(
            f"relay finds no commit of its own for {rejection.name}, as after a squash merge.",
            f"Take the code back by hand if need be, and run `{_keep_code_command(rejection)}`.",
        )
    return spans


def _carry_out(edit: Edit, rejection: _Rejection) -> Rejected:
    repo = edit.repo
    result = Rejected(task=rejection.task.id if rejection.task else None)
    tree = None
    if repo and edit.manifest.auto_commit:
        repo.require_writable()
    if rejection.spans and not rejection.keep_code:
        tree = revert.tree_without(edit, rejection.spans, _keep_code_command(rejection))
    saved, notices = _set_aside(edit, rejection)
    result = replace(result, saved=saved)
    if tree:
        result = replace(result, reverted=tuple(revert.put_into_working_tree(edit, tree)))
    _record(edit, rejection, result)
    commit = edit.apply(_commit(edit, rejection, tree))
    notices += _remove_branch(edit, rejection)
    built_on_it = _built_on(edit, rejection.task)
    return replace(result, commit=commit, built_on_it=built_on_it, notices=tuple(notices))


def _set_aside(edit: Edit, rejection: _Rejection) -> tuple[str, list[str]]:
    """Keep held or unlanded work under a ref of its own. Return that, and notices."""
    held, ref = rejection.held, ""
    if held:  # Even if the code is to stay: a later claim may have cleared it from the tree.
        ref = keep_held_work(edit, held)
    elif not rejection.keep_code:
        ref = keep_branch(edit, rejection.name, rejection.branch)
    notices = []
    if ref:
        lead = (
            "If the work is not in the tree," if rejection.keep_code else "The work is set aside;"
        )
        notices.append(f"{lead} `{restore_command(ref)}` brings it back.")
    if held and not rejection.keep_code:
        notices += _take_held_work_away(edit, held, ref)
    return ref, notices


def _take_held_work_away(edit: Edit, held: Held, ref: str) -> list[str]:
    notices = []
    if Path(held.checkout).is_dir():
        notices += clear_held_work(checkout_of(edit, held), held)[1]
    if ref:
        notices += already_committed(edit, ref)
    return notices


def _record(edit: Edit, rejection: _Rejection, result: Rejected) -> None:
    task, held = rejection.task, rejection.held
    lines = [("Summary", f"Rejected: {rejection.why}"), *_lessons(edit, rejection)]
    if rejection.spans and not rejection.keep_code:
        lines.append(("Reverted", ", ".join(new[:7] for _, new in rejection.spans)))
    lines.append(("Set aside", result.saved))
    entry = LogEntry.new(
        Caller(edit, person(edit)).model, result.task, "rejected", lines, edit.log.language
    )
    edit.save(edit.log.add([entry]))
    if held:
        edit.forget(edit.run_state.held(held.name))
    if task is None:
        return
    reopened = task.with_mark(OPEN).with_fields({"Rejected": rejection.why}, edit.tasks.language)
    if task.id in edit.tasks.by_id:
        edit.save(edit.tasks.put(reopened))
    else:
        edit.save(edit.tasks.add([reopened]))
        archive = edit.stored_archive.replace_all([(edit.stored_archive.by_id[task.id], "")])
        edit.write(layout.ARCHIVED_TASKS, archive.text)
    remove_claim(edit, task.id)
    record_finished(edit, task.id, None)
    # Why a run left the rejected work is no longer news, and would list the task as parked.
    record = edit.run_state.attempts(task.id)
    if attempts := record.read():
        edit.store(record, attempts._replace(reason=""))
    # Code that stays must still be judged against the tests that it first inherited.
    if not rejection.keep_code:
        forget_work(edit, task.id)


def _lessons(edit: Edit, rejection: _Rejection) -> list[tuple[str, str]]:
    """What the attempt had to say, as far as this branch's log would never get it."""
    lines = []
    if rejection.task and not rejection.keep_code and (work := read_work(edit, rejection.name)):
        lines += [("Dead end" if note.dead_end else "Note", note.text) for note in work.notes]
    if rejection.held:
        handoff = Handoff.from_json(rejection.held.handoff)
        lines.append(("Attempt", f"{rejection.held.model}: {handoff.summary}"))
        lines += [("Dead end", text) for text in handoff.dead_ends]
        lines += [("Risk", text) for text in handoff.risks]
    if rejection.branch and (tip := tip_of(edit, rejection.branch)):
        known = {entry.name for entry in edit.entries}
        for entry in edit.at(tip).entries:
            if entry.task == rejection.name and entry.name not in known:
                lines.append(("Attempt", f"{entry.model}: {entry.summary}"))
                lines += [("Dead end", text) for text in entry.values("dead end")]
                lines += [("Risk", text) for text in entry.values("risk")]
    return list(dict.fromkeys(lines))


def _commit(edit: Edit, rejection: _Rejection, tree: str | None) -> Commit | None:
    if edit.repo is None or not edit.manifest.auto_commit:
        return None
    trailers = {
        "Task": rejection.task.id if rejection.task else "",
        "Model": Caller(edit, person(edit)).model,
        "Gate": history.REVERTED if tree else history.SKIPPED,
    }
    words = f"Reject {rejection.name}\n\n{rejection.why}"
    message, *rewordings = wordings(edit, CommitMessage(words=words, trailers=trailers))
    return Commit(
        repo=edit.repo,
        message=message,
        rewordings=rewordings,
        tree=tree,
        paths=tuple(dict.fromkeys(edit.written)),
        hooks_may_rewrite=edit.is_document,
    )


def _remove_branch(edit: Edit, rejection: _Rejection) -> list[str]:
    """So that the next claim begins afresh. A branch that relay did not make stays."""
    branch = rejection.branch
    if not branch or rejection.keep_code:
        return []
    repo, destroyer = edit.require_repo(), edit.destroyer()
    tip = repo.resolve(f"refs/heads/{branch}")
    if tip is None or branch != layout.BRANCH + rejection.name:
        return [f"The branch {branch} is left as it is; do not merge it."]
    try:
        if worktree := repo.checkout.using(branch):
            vacate(edit, worktree)
            destroyer.remove_worktree(worktree)
        destroyer.delete_ref(f"refs/heads/{branch}", tip)
    except Refused as error:
        return [f"{branch} stays, so the next claim begins from it: {error.message}."]
    return [f"The worktree and branch of {rejection.name} are removed.", *destroyer.notices]


def _built_on(project: Project, task: Task | None) -> tuple[str, ...]:
    if task is None or task.mark != DONE:
        return ()
    own = [entry for entry in project.entries if entry.task == task.id]
    files = {path for entry in own for path in entry.value("files").split(", ") if path}
    later = project.entries[: project.entries.index(own[0])] if own else []
    ids = {entry.task for entry in later if files & set(entry.value("files").split(", "))}
    finished = [one for one in (*project.tasks, *project.archived_tasks) if one.mark == DONE]
    waited = {task.id}
    # TASKS.md has the most recently finished first.
    for other in reversed(finished):
        if waited.intersection(other.after):
            waited.add(other.id)
    return tuple(sorted({one.id for one in finished} & (ids | waited) - {task.id}))


def _keep_code_command(rejection: _Rejection) -> str:
    task = f" {rejection.task.id}" if rejection.task else ""
    return f"relay reject{task} --keep-code --why {shlex.quote(rejection.why)}"
