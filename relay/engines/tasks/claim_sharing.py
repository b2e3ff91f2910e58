"""A claim and the remote: begin from the work that is there, and tell the other clones."""

from relay.documents.tasks import OPEN, Task
from relay.engines.tasks.claim_rules import Request, choose, require_claimable
from relay.lifecycle import transitions
from relay.lifecycle.queue import Queue
from relay.state import shared_claims, shared_work
from relay.state.claims import Claim
from relay.state.edit import Edit
from relay.state.project import Project
from relay.state.run_records import SharedWork, Turn


def take_up_shared_work(
    project: Project, task: str | None, request: Request, *, local: bool
) -> tuple[str | None, list[str]]:
    """Bring the task's work here if the remote has some. Return the task, and notices."""
    if project.root != project.main_root or not shared_work.all_shared_work(project):
        return task, []
    from relay.engines.saved_work.on_the_remote import take_up

    if not (local or request.for_a_run):  # A run has just looked.
        shared_claims.refresh(project)
    queue = Queue(Project(project.root))
    chosen = queue.project.task(task) if task else choose(queue, request)
    if chosen.id not in queue.shared:
        return task, []
    require_claimable(queue, chosen, request)
    return chosen.id, take_up(queue.project, chosen.id)


def announce_claim(edit: Edit, task: Task, claim: Claim, *, base: str, is_shared: bool) -> bool:
    """Publish a claim if it is shared, and record this clone's turn. False if another was first.

    With a `base`, the work is from now on for a pull request into that branch.
    """
    turn = edit.run_state.turn(task.id).read() or Turn()
    turn = turn._replace(base=base or turn.base)
    work = _work_once_claimed(edit, task, turn) if is_shared else None
    if is_shared and not shared_claims.publish(edit, claim, work):
        return False
    if work or turn.base:
        transitions.note_turn(edit, task.id, Turn(work.turn, work.base) if work else turn)
    return True


def _work_once_claimed(project: Project, task: Task, turn: Turn) -> SharedWork | None:
    """Return what the remote is to say of a task's work, should its new holder never report."""
    work = shared_work.shared_work(project, task.id)
    if work is None and not turn.base:
        return None
    if not shared_work.is_this_clones(project, task.id, work):
        raise shared_work.ChangedMeanwhile(task.id)
    from relay.state.known_secrets import without_secrets  # Most claims need no scan.

    work = work or SharedWork()
    asked = transitions.as_blocked(Queue(project).as_asked(task), "", project.language)
    head = turn.head or work.head
    return work._replace(
        task=without_secrets(project, asked.with_mark(OPEN).block),
        outcome="parked",
        reason="whoever had claimed it stopped without a word",
        turn=shared_work.new_turn(),
        base=turn.base,
        head=head,
        has_others_commits=work.has_others_commits or head != work.head,
        handoff="",
        source="",
        before_closing={},
    )
