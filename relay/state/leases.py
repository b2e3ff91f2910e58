"""Any command by the holder of a claim shows that it is alive."""

from relay.state.caller import Caller
from relay.state.claims import read_claims, renew
from relay.state.project import Project, Root, find_root
from relay.state.shared_claims import renew_if_due


def renew_leases(root: Root, model: str | None, session: str | None) -> None:
    if (found := find_root(root)) is None:
        return
    project = Project(found)
    caller = Caller(project, model, session)
    for claim in read_claims(project).values():
        # Without a session id, a caller of the same model may be a newcomer come to take over.
        if (caller.session or not claim.expired) and claim.is_held_by(caller):
            renew(project, claim)
            renew_if_due(project, claim)
