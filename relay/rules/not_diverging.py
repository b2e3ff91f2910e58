from collections.abc import Iterator

from relay.rules.finding import Finding, Subject
from relay.state import layout
from relay.state.history import diverging_sessions


def check(subject: Subject) -> Iterator[Finding]:
    """The last three task sessions did not all end unfinished"""
    if sessions := diverging_sessions(subject.require_checkout()):
        tasks = ", ".join(dict.fromkeys(str(entry.task) for entry in sessions))
        yield Finding(
            layout.LOG,
            subject.project.log.line_at(sessions[0].start),
            f"the last three task sessions ({tasks}) all ended unfinished",
            "Stop and ask a person to rethink or split the work; `relay approve` records that.",
        )
