"""Tell an agent, once, that it is about to stop with work that nobody has been told about."""

from relay.state.claims import Claim
from relay.state.held import read_held
from relay.state.project import Project
from relay.state.work import begin_work, read_work
from relay.workspace import files


def remind_once(project: Project, claim: Claim) -> str | None:
    marker = project.run_state.new_log(f"reminded-{files.digest(claim.task, claim.session)}")
    began = read_work(project, claim.task)
    if began is None or marker.exists() or read_held(project, claim.task):
        return None
    now = begin_work(project, None)
    edited = [path for path in now.dirty if now.dirty[path] != began.dirty.get(path)]
    if now.baseline == began.baseline and all(map(project.is_document, edited)):
        return None
    try:  # Some tools run a hook twice at once, and only one may speak.
        marker.touch(exist_ok=False)
    except FileExistsError:
        return None
    return (
        f"You claimed {claim.task}, and its work is not handed over. If it is finished, run "
        f'`relay session end --done {claim.task} --summary "…"`. If you are stopping, use --park '
        "or --blocked. If you are only waiting for the user, say so; this reminder comes once."
    )
