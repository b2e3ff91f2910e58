"""What a rejected attempt had to say, each line credited to whoever wrote it."""

from relay.documents.log import credited
from relay.engines.branches.own_work import tip_of
from relay.engines.session.handoff import Handoff
from relay.lifecycle.record import TaskRecord
from relay.state.project import Project
from relay.state.run_records import Held, Work


def lessons_of(
    project: Project,
    task: str | None,
    *,
    by: str,
    work: Work | None,
    held: Held | None,
    branch: str,
) -> list[tuple[str, str]]:
    """Return the lines for a rejection's log entry that this branch's log would never get."""
    notes = work.notes if work else ()
    said = [("Dead end" if note.dead_end else "Note", note.model, note.text) for note in notes]
    attempts = []
    if held:
        handoff = Handoff.from_json(held.handoff)
        attempts.append(f"{held.model}: {handoff.summary}")
        said += [("Dead end", held.model, text) for text in handoff.dead_ends]
        said += [("Risk", held.model, text) for text in handoff.risks]
    if branch and (tip := tip_of(project, branch)):
        known = {entry.name for entry in project.entries}
        for entry in project.at(tip).entries:
            if entry.task == task and entry.name not in known:
                attempts.append(f"{entry.model}: {entry.summary}")
                for label in ("Dead end", "Risk"):
                    said += [
                        (label, *entry.author_of(text)) for text in entry.values(label.lower())
                    ]
    if task and (review := TaskRecord(project, task).review):
        reviewer = review.report.agent or ""
        said += [
            ("Note", reviewer, f"The reviewer found: {finding.why}")
            for finding in review.report.open_findings
        ]
    lines = [("Attempt", attempt) for attempt in attempts]
    lines += [
        (label, credited(text, author=author, in_entry_of=by)) for label, author, text in said
    ]
    return list(dict.fromkeys(lines))
