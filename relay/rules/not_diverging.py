"""R7: sessions are not failing one after another."""

from collections.abc import Iterator

from relay.rules.finding import Finding, Subject
from relay.state import layout
from relay.state.history import diverging_sessions


def check(subject: Subject) -> Iterator[Finding]:
    """The last three task sessions did not all end unfinished"""
    sessions = diverging_sessions(subject.require_checkout())
    if not sessions:
        return
    task_ids = ", ".join(dict.fromkeys(str(entry.task) for entry in sessions))
    yield Finding(
        file=layout.LOG,
        line=subject.project.log.line_at(sessions[0].start),
        message=f"the last three task sessions ({task_ids}) all ended unfinished",
        fix="Stop and ask a person to rethink or split the work; `relay approve` records that.",
    )
