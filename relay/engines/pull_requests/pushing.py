"""Put a finish on its remote branch, and keep that branch on top of what it is to be merged into.

relay replaces a branch that has only its own commits. Anyone else's stay, under a merge commit.
"""

from itertools import count

from relay.documents.inert import without_references
from relay.engines.branches.merge import commit_tree, has_markers, merged_tree
from relay.engines.branches.own_work import start_unless_in_base
from relay.engines.pull_requests import base_branch
from relay.engines.pull_requests.local_finish import LocalFinish, commits_of
from relay.engines.saved_work.carry_over import commit_to_carry
from relay.engines.saved_work.on_the_remote import first_turn, sent_back
from relay.errors import Refused
from relay.state import layout, remote, shared_work
from relay.state.project import Project
from relay.state.remote import BranchMove
from relay.state.run_records import SharedWork
from relay.wording import first_few
from relay.workspace.merge_commits import Merged, apply_change, merge_commits
from relay.workspace.repo import Repo
from relay.workspace.stage import staging


def push_finish(
    main: Project, task: str, old: SharedWork | None, finish: LocalFinish
) -> SharedWork:
    """Push the finish together with the record of it, so that no crash can part the two."""
    is_relays = bool(layout.task_of_branch(finish.branch))
    work = (old or first_turn(main, main.task(task), finish.base))._replace(
        outcome="held" if finish.held_for else "finished",
        reason=finish.held_for,
        base=finish.base,
        handoff=finish.handoff,
        source=finish.source,
        built_on=finish.built_on,
        may_be_built_on=finish.may_be_built_on,
        unfinished="",
    )
    start, tip = commits_of(main, task, finish, base_branch.require_on_the_remote(main, work.base))
    if is_relays:
        if not work.built_on:
            base_branch.require_code_pushed(main, work.base, start)
        start, tip = _fitted(main, task, work, start, tip)
    else:
        work = work._replace(has_others_commits=True)  # It is a person's own branch.
    if not work.branch:
        work = work._replace(
            branch=_free_name(main, finish.branch, tip) if is_relays else finish.branch
        )
    on_the_remote = remote.branch_tip(main, work.branch)
    work = _with_what_people_pushed(main, task, work._replace(start=start), tip, on_the_remote)
    if not work.is_offered:
        return shared_work.save(main, task, old, work)
    work = work._replace(task=_without_the_rejection(work))
    move = BranchMove(work.branch, on_the_remote, work.head)
    return shared_work.save(main, task, old, work, move=move)


def _with_what_people_pushed(
    main: Project, task: str, work: SharedWork, tip: str, on_the_remote: str
) -> SharedWork:
    """Return the work with the `head` that its branch is to get; or sent back, with a conflict."""
    repo, has_moved = main.require_repo(), on_the_remote not in ("", work.head, tip)
    work = work._replace(has_others_commits=work.has_others_commits or has_moved)
    if not (on_the_remote and work.has_others_commits) or repo.is_ancestor(on_the_remote, tip):
        return work._replace(head=tip)
    merged = Merged(f"{tip}^{{tree}}", [])
    if has_moved:
        since = work.head or repo.text("merge-base", on_the_remote, tip)
        merged = _merged_with_theirs(repo, since, ours=tip, theirs=on_the_remote)
        work = work._replace(turn=shared_work.new_turn())  # This clone's copy lacks their push.
    message = f"Merge the new work on {task}\n"
    both = commit_tree(repo, tree=merged.tree, parents=[on_the_remote, tip], message=message)
    if not merged.conflicts:
        return work._replace(head=both)
    start = start_unless_in_base(repo, work.start, base="HEAD", tip=both)
    unfinished = commit_to_carry(
        main,
        task,
        tree=merged.tree,
        tip=both,
        start=start,
        conflicts=merged.conflicts,
        own_side=tip,
    )
    why = f"a push to {work.branch} conflicts with its work, in {first_few(merged.conflicts)}"
    return sent_back(work, why)._replace(head=on_the_remote, unfinished=unfinished)


def _merged_with_theirs(repo: Repo, since: str, *, ours: str, theirs: str) -> Merged:
    """Merge a person's push. Where git can mark no conflict, as in a picture, their side stays."""
    tree, conflicts = apply_change(repo, since, theirs, onto=ours)
    unmarked = {path for path in conflicts if not has_markers(repo.show(tree, path))}
    with staging(repo) as stage:
        entries = [one.new_entry for one in repo.changes(tree, theirs) if one.path in unmarked]
        return Merged(stage.tree_with(tree, entries), conflicts)


def keep_on_top(main: Project, task: str, work: SharedWork) -> SharedWork:
    """Move a pushed finish if a merge would bring more than its own work, as after a squash.

    If it conflicts with the base, it goes back to an agent.
    """
    repo, target = main.require_repo(), target_of(main, task, work)
    on_the_remote, target_tip = (remote.branch_tip(main, one) for one in (work.branch, target))
    tip = on_the_remote or work.head
    moved = _moved_onto(main, target_tip, work.start, tip)
    if moved and moved.conflicts and target == work.base:
        why = f"it conflicts with {target}, in {first_few(moved.conflicts)}"
        return shared_work.save(main, task, work, sent_back(work, why))
    new = work
    if moved and not moved.conflicts:
        new = work._replace(has_others_commits=work.has_others_commits or tip != work.head)
        if new.has_others_commits:
            parents, message = [tip, target_tip], f"Merge {target} into {work.branch}\n"
        else:
            parents, message = [target_tip], _message_of(repo, work.start, tip)
        tip = commit_tree(repo, tree=moved.tree, parents=parents, message=message)
        new = new._replace(start=target_tip, head=tip, turn=shared_work.new_turn())
    if tip == on_the_remote:
        return work
    return shared_work.save(main, task, work, new, move=BranchMove(work.branch, on_the_remote, tip))


def target_of(main: Project, task: str, work: SharedWork) -> str:
    """Return the branch that a task's pull request goes into: the base, or that of an open one."""
    shared = shared_work.all_shared_work(main)
    below = {
        earlier: shared.get(earlier, SharedWork())
        for earlier in work.built_on
        if not base_branch.is_closed_on_the_remote(main, work.base, earlier)
    }
    below = {earlier: one for earlier, one in below.items() if not one.merged_into}
    if not below:
        return work.base
    top = max(below, key=lambda earlier: len(below[earlier].built_on))
    is_one_stack = below.keys() <= {top, *below[top].built_on}
    if is_one_stack and below[top].handoff and remote.branch_tip(main, below[top].branch):
        return below[top].branch
    raise Refused(
        f"{task} waits for {first_few(list(below))}, and no one pull request has that work.",
        f"See to that with `relay pr {' '.join(below)}`, and repeat the command.",
    )


def _fitted(main: Project, task: str, work: SharedWork, start: str, tip: str) -> tuple[str, str]:
    """Return relay's own commits as they are or, if they cannot be pushed so, as a single one."""
    repo = main.require_repo()
    target_tip, tree = remote.branch_tip(main, target_of(main, task, work)), f"{tip}^{{tree}}"
    messages = [commit.message for commit in repo.log(f"{start}..{tip}", "--")]
    moved = _moved_onto(main, target_tip, start, tip)
    if moved and not moved.conflicts:
        parent, tree = target_tip, moved.tree
    elif messages == list(map(without_references, messages)):
        return start, tip
    else:
        parent = start
    message = without_references(_message_of(repo, start, tip))
    return parent, commit_tree(repo, tree=tree, parents=[parent], message=message)


def _moved_onto(main: Project, target_tip: str, start: str, tip: str) -> Merged | None:
    """Return the work from `start` to `tip` on the target; None if a plain merge would do."""
    repo = main.require_repo()
    own = start_unless_in_base(repo, start, base=target_tip, tip=tip)
    if own is None and not _conflicts_on_a_forge(main, target_tip, tip):
        return None
    with staging(repo) as stage:
        return Merged(*merged_tree(main, stage, base=target_tip, tip=tip, start=own))


def _conflicts_on_a_forge(main: Project, ours: str, theirs: str) -> bool:
    """Whether two commits conflict where relay's merge driver for TASKS and LOG does not run."""
    repo = main.require_repo()
    fork = repo.text("merge-base", ours, theirs)
    one, other = ({change.path for change in repo.changes(fork, tip)} for tip in (ours, theirs))
    return any(map(main.is_mergeable, one & other)) or bool(
        merge_commits(repo, ours, theirs).conflicts
    )


def _message_of(repo: Repo, start: str, tip: str) -> str:
    """Return the message of the newest handoff among some commits."""
    commits = repo.log("--first-parent", f"{start}..{tip}", "--")
    return next((one for one in commits if one.trailer("Relay-Handoff")), commits[0]).message


def _free_name(main: Project, branch: str, tip: str) -> str:
    """Return a name for a remote branch. An earlier attempt's branch is left as it is."""
    names = (branch if number == 1 else f"{branch}-{number}" for number in count(1))
    tips = ((name, remote.branch_tip(main, name)) for name in names)
    return next(name for name, old in tips if not old or main.require_repo().is_ancestor(old, tip))


def _without_the_rejection(work: SharedWork) -> str:
    task = shared_work.task_of(work)
    return task.with_fields({"Rejected": ""}, "en").block if task else ""
