"""`relay reject`: a person sends a task back, with the reason."""

import shlex
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from relay.checkouts.task_worktree import vacate
from relay.documents.commit_message import CommitMessage
from relay.documents.log import LogEntry
from relay.documents.tasks import DONE, Task
from relay.engines import arguments
from relay.engines.branches.worktree import existing_worktree
from relay.engines.history.task_work import Span, in_brief
from relay.engines.own_lines import with_own_lines_only
from relay.engines.result import Result
from relay.engines.review import revert
from relay.engines.review.committed_work import (
    CommittedWork,
    UnknownWork,
    committed_before_the_hold,
    committed_work,
)
from relay.engines.review.lessons import lessons_of
from relay.engines.review.still_green import require_green_without, tasks_built_on
from relay.engines.reviewer.own_tests import put_tests_into
from relay.engines.saved_work import on_the_remote
from relay.engines.saved_work.held import clear_held_work, withdraw_task_changes
from relay.engines.saved_work.rejected import already_committed, keep_branch, keep_held_work
from relay.engines.saved_work.store import restore_command
from relay.engines.session.handoff import Handoff
from relay.engines.tasks.shared_tasks import fetch_shared_tasks
from relay.errors import Refused
from relay.lifecycle import transitions
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord, find_held, where_held
from relay.state import history, layout, shared_claims, shared_work
from relay.state.caller import Caller, person
from relay.state.commit_style import wordings
from relay.state.deadline import Waiting
from relay.state.edit import Edit, editing
from relay.state.known_secrets import require_no_known_secret
from relay.state.project import Project, Root, open_project
from relay.state.run_records import Held, Note, Review
from relay.wording import first_few
from relay.workspace.commit import Commit
from relay.workspace.moves import moves_between
from relay.workspace.repo import Revision

_MOST_ATTEMPTS = 5


@dataclass(frozen=True)
class Rejected(Result):
    """A rejection, with the files that it `reverted` and the ref under which it `saved` work."""

    task: str | None
    commit: str | None = None
    reverted: tuple[str, ...] = ()
    # Of those, the moves that the work had made.
    moves: dict[str, str] = field(default_factory=dict)
    saved: str = ""
    # The finished tasks that came after it, and wait for it or changed the same files.
    built_on_it: tuple[str, ...] = ()
    # What the tests showed without its work, if any was taken back.
    tests: str = ""
    keeps_its_code: bool = False


@dataclass
class _Rejection:
    """What is being rejected, as it is found out."""

    task: Task | None
    held: Held | None
    why: str
    keep_code: bool
    # The branch that the work is on, if that is not the one checked out.
    branch: str = ""
    spans: list[Span] = field(default_factory=list)
    # Commits made by hand during the work, which stay.
    meanwhile: list[Revision] = field(default_factory=list)
    # HEAD's tree without the spans, and what its tests showed.
    tree: str | None = None
    tests: str = ""

    @property
    def name(self) -> str:
        return self.task.id if self.task else "this session"


def reject(
    root: Root,
    task: str | None = None,
    *,
    why: str,
    keep_code: bool = False,
    waiting: Waiting | None = None,
) -> Rejected:
    """Take a task's own work back and reopen it, or change nothing. By default, the held one."""
    why = arguments.text("--why", why, required=True)
    root = _where_to_reject(open_project(root), task).root
    notices = fetch_shared_tasks(Project(root))
    if task and (result := _reject_shared_work(Project(root), task, why, keep_code=keep_code)):
        return replace(result, notices=(*result.notices, *notices))
    for _ in range(_MOST_ATTEMPTS):
        project = Project(root)
        rejection = _what_to_reject(project, task, why, keep_code)
        before = _state_of(project, rejection)
        # The project is not locked while tests run, so it is looked at again afterwards.
        _take_back_on_trial(project, rejection, waiting or Waiting())
        with editing(project) as edit:
            if _state_of(edit, rejection) != before:
                continue
            result = _carry_out(edit, rejection)
        if rejection.task:
            notices += shared_claims.withdraw(project, rejection.task.id, None)
        return replace(result, notices=(*result.notices, *notices))
    raise Refused("Other commits kept arriving while the tests ran.", "Repeat the command.")


def _reject_shared_work(main: Project, name: str, why: str, *, keep_code: bool) -> Rejected | None:
    """Reject work that is on the remote, and commit nothing. None if the task has no such work."""
    task, queue = main.task(name), Queue(main)
    work = shared_work.shared_work(main, task.id)
    is_finished = task.id in queue.unmerged or queue.standing(task).name == "held"
    if work is None or task.finished or not is_finished or work.outcome == "merged":
        return None
    require_no_known_secret(main, "--why", why)
    held, notices = queue.held.get(task.id), []
    saved = keep_held_work(main, held) if held else ""
    if not held and task.id in queue.unmerged:
        saved = keep_branch(main, task.id, queue.unmerged[task.id].branch)
    if saved:
        notices.append(f"The work is set aside; `{restore_command(saved)}` brings it back.")
    if work.url and not keep_code:
        notices.append(f"Close {work.url}. The next attempt gets a pull request of its own.")
    send_back = on_the_remote.sent_back if keep_code else on_the_remote.begun_afresh
    shared_work.save(main, task.id, work, send_back(work, "it was rejected", rejected=why))
    notices += on_the_remote.let_go_if_stale(main, task.id)
    return Rejected(task=task.id, saved=saved, keeps_its_code=keep_code, notices=tuple(notices))


def _where_to_reject(project: Project, task: str | None) -> Project:
    """Return the checkout that is to keep the record. A task's own worktree is about to go."""
    if project.branch_task:
        return Project(project.main_root)
    held = find_held(project, task)
    if held and not layout.task_of_branch(held.branch):
        return where_held(project, held)
    return project


def _state_of(project: Project, rejection: _Rejection) -> tuple[object, ...]:
    """Return all that must not change between planning a rejection and carrying it out."""
    record = TaskRecord(project, rejection.held.name if rejection.held else rejection.name)
    task = project.find_task(rejection.name)
    return project.repo and project.repo.head(), task and task.block, record.held, record.finish


def _what_to_reject(project: Project, name: str | None, why: str, keep_code: bool) -> _Rejection:
    held, queue = find_held(project, name), Queue(project)
    if held and not name:
        name = held.task
    if not name and not held:
        raise Refused("Nothing is held.", "Name the task to reject; `relay review` lists them.")
    task = project.task(name) if name else None
    rejection = _Rejection(task=task, held=held, why=why, keep_code=keep_code)
    if held:
        if held.checkout != str(project.root):
            rejection.branch = held.branch
        elif project.repo and not keep_code:
            rejection.meanwhile = committed_before_the_hold(project, held)
    elif task and task.id in queue.unmerged:
        rejection.branch = queue.unmerged[task.id].branch
    elif task and task.mark == DONE:
        if not keep_code:
            rejection.spans, rejection.meanwhile = _finished_work(project, rejection)
    elif task and task.id in queue.outdated:
        rejection.branch = layout.BRANCH + task.id
    else:
        raise Refused(
            f"{rejection.name} is neither held nor finished, so there is nothing to reject.",
            f"To tell its next agent something: `relay task edit {rejection.name} --append-notes "
            f"{shlex.quote(why[:100])}`.",
        )
    return rejection


def _finished_work(project: Project, rejection: _Rejection) -> CommittedWork:
    with suppress(UnknownWork):
        if project.repo:
            return committed_work(project, rejection.name)
    raise Refused(
        f"relay finds no commit that has only the work of {rejection.name}, as after a squash "
        "merge.",
        f"Take the code back by hand if need be, and run `{_keep_code_command(rejection)}`.",
    )


def _take_back_on_trial(project: Project, rejection: _Rejection, waiting: Waiting) -> None:
    """Build the tree that lacks the work, and test it. Nothing changes yet."""
    if (repo := project.repo) is None:
        return
    if project.manifest.auto_commit:
        repo.require_writable()
    if not rejection.spans or rejection.task is None:
        return
    keep_code = _keep_code_command(rejection)
    rejection.tree = revert.tree_without(project, rejection.spans, keep_code)
    if not repo.changes("HEAD", rejection.tree):
        if rejection.meanwhile:  # All that the task did must be among those.
            raise Refused(
                f"The handoff of {rejection.name} committed no code. {_uncertain(rejection)}",
                f"Take back those that are the task's with `{_revert_command(rejection)}`, and "
                f"run `{keep_code}`.",
            )
        return
    otherwise = f"Or leave the code for the next agent to mend: `{keep_code}`."
    if rejection.meanwhile:
        otherwise += f" {_uncertain(rejection)} `{_revert_command(rejection)}` takes them back."
    rejection.tests = require_green_without(
        project, rejection.task, rejection.tree, waiting=waiting, otherwise=otherwise
    )


def _uncertain(rejection: _Rejection) -> str:
    commits = first_few([in_brief(commit) for commit in rejection.meanwhile], 10)
    return f"relay cannot tell who committed these by hand during the work: {commits}."


def _revert_command(rejection: _Rejection) -> str:
    return f"git revert --no-edit {' '.join(commit.id[:12] for commit in rejection.meanwhile)}"


def _carry_out(edit: Edit, rejection: _Rejection) -> Rejected:
    task, edit.keeps_apart = rejection.task, True
    result = Rejected(task=task.id if task else None, tests=rejection.tests)
    saved, notices = _set_aside(edit, rejection)
    result = replace(result, saved=saved, keeps_its_code=rejection.keep_code)
    if rejection.tree:
        reverted = tuple(revert.put_into_working_tree(edit, rejection.tree))
        moves = moves_between(edit.require_repo(), rejection.tree, "HEAD")
        result = replace(result, reverted=reverted, moves=moves)
    review = TaskRecord(edit, rejection.name).review if task else None
    _record(edit, rejection, result)
    commit = edit.apply(_commit(edit, rejection))
    if review and review.report.stops_the_work and rejection.keep_code:
        _pass_on_the_tests(edit, rejection.name, review)
    if rejection.held and rejection.held.checkout == str(edit.root) and not rejection.keep_code:
        afterwards = Edit(edit.root)  # Apart, since those changes were never committed.
        withdraw_task_changes(afterwards, rejection.held)
        afterwards.apply()
    notices += _remove_branch(edit, rejection)
    if rejection.meanwhile:
        notices.append(
            f"{_uncertain(rejection)} They stay; `{_revert_command(rejection)}` takes them back."
        )
    outdated = Queue(Project(edit.root)).outdated
    if stacked := [one for one, fallen in outdated.items() if rejection.name in fallen]:
        notices.append(
            f"Built on its work, and so going back to an agent: {first_few(stacked, 20)}. Their "
            "branches have the rejected code, so do not merge any that you have pushed."
        )
    built_on_it = tasks_built_on(edit, task) if task and task.mark == DONE else ()
    return replace(result, commit=commit, built_on_it=tuple(built_on_it), notices=tuple(notices))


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
        _, what_stays = clear_held_work(where_held(edit, held), held)
        if not layout.task_of_branch(held.branch):  # A task's own worktree is about to go.
            notices += what_stays
    if ref:
        notices += already_committed(edit, ref)
    return notices


def _record(edit: Edit, rejection: _Rejection, result: Rejected) -> None:
    task, held, by = rejection.task, rejection.held, Caller(edit, person(edit)).model
    work = TaskRecord(edit, task.id).work if task and not rejection.keep_code else None
    lessons = lessons_of(edit, result.task, by=by, work=work, held=held, branch=rejection.branch)
    lines = [("Summary", f"Rejected: {rejection.why}"), *lessons]
    if rejection.spans:
        lines.append(("Reverted", ", ".join(new[:7] for _, new in rejection.spans)))
    lines.append(("Kept" if rejection.keep_code else "Set aside", result.saved))
    lines.append(("Title", task.headline if task else ""))
    entry = LogEntry.new(by, result.task, "rejected", lines, edit.log.language)
    edit.save(edit.log.add([entry]))
    if task and held and rejection.keep_code:
        _pass_on_the_risks(edit, task.id, held)
    if task:
        transitions.reject(edit, task, rejection.why, keep_code=rejection.keep_code)
    elif held:
        transitions.lift_hold(edit, held.name)


def _pass_on_the_tests(project: Project, task: str, review: Review) -> None:
    if (worktree := existing_worktree(project, task)) and worktree.is_dir():
        put_tests_into(worktree, review)


def _pass_on_the_risks(edit: Edit, task: str, held: Held) -> None:
    """Keep the risks of held code that stays, so that its next handoff names them too."""
    if work := TaskRecord(edit, task).work:
        risks = Handoff.from_json(held.handoff).risks
        notes = [Note(when=held.when, model=held.model, text=one, is_risk=True) for one in risks]
        transitions.update_work(edit, replace(work, notes=(*work.notes, *notes)))


def _commit(edit: Edit, rejection: _Rejection) -> Commit | None:
    if edit.repo is None or not edit.manifest.auto_commit:
        return None
    trailers = {
        "Task": rejection.task.id if rejection.task else "",
        "Model": Caller(edit, person(edit)).model,
        "Gate": history.REVERTED if rejection.tree else history.SKIPPED,
    }
    words = f"Reject {rejection.name}\n\n{rejection.why}"
    message, *rewordings = wordings(edit, CommitMessage(words=words, trailers=trailers))
    commit = Commit(
        repo=edit.repo,
        message=message,
        rewordings=rewordings,
        tree=rejection.tree,
        paths=tuple(dict.fromkeys(edit.written)),
        hooks_may_rewrite=edit.is_document,
    )
    return with_own_lines_only(commit, edit)


def _remove_branch(edit: Edit, rejection: _Rejection) -> list[str]:
    """Remove the task's own branch and worktree, so that the next claim begins afresh."""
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
    transitions.forget_branch(edit, rejection.name)
    return [f"The worktree and branch of {rejection.name} are removed.", *destroyer.notices]


def _keep_code_command(rejection: _Rejection) -> str:
    task = f" {rejection.task.id}" if rejection.task else ""
    return f"relay reject{task} --keep-code --why {shlex.quote(rejection.why)}"
