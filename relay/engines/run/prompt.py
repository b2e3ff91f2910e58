"""What an agent is told at the start of an attempt."""

from pathlib import Path

from relay.engines.branches.merge import has_markers
from relay.engines.briefing.start import start_session
from relay.engines.rescue.rescue import rescue
from relay.engines.run.context import Run
from relay.engines.tasks.full_text import in_full
from relay.lifecycle.record import TaskRecord
from relay.state.known_secrets import known_secrets
from relay.state.project import Project
from relay.state.run_records import Attempts, Review
from relay.wording import fenced, first_few

_LONGEST_TEST = 4000

_INSTRUCTIONS = """\
Carry out task {task} in this folder, and no other task. It is already claimed for you. Nobody is \
watching and nobody can answer a question, so decide what you can for yourself.

Write a test, see it fail, then make it pass. Never weaken a test, or bend the code to please one. \
Do not commit, merge or switch branches: relay does that. You may add tasks, but leave the others \
and SPEC.md's criteria as they are.

Before you stop, hand over in one of these ways. If you have the tool `relay_session_end`, use it \
in place of the command.

- It is finished: `relay session end --done {task} --summary "what you did"`. relay then runs the \
tests itself. If they are red, mend the cause and hand over again.
- It cannot be done honestly, or needs a person's decision: `relay session end --blocked "why"`. \
That is a good answer, and far better than a false "done".

Once the handoff is accepted or held for a person, stop. A reviewer may then check the work \
against every part of the task, and send it back. Whenever something you tried does not work, \
record it for the next agent: `relay note --dead-end "what, and why"`, or the tool \
`relay_note`."""

_REPAIR = """\
The task was finished, and that work is uncommitted in this folder. A reviewer has checked it \
against the task, and sent it back this once. Mend these findings, and hand over again. Your \
summary becomes the commit's message, so let it describe the whole work.

The reviewer's tests are in the folder too, and relay will run them as they were written. If you \
are sure that a finding is mistaken, leave that code as it is, delete the finding's test, and hand \
over with `--risk "why it is mistaken"`. A person then reads both sides."""


def write_prompt(run: Run, task: str, worktree: Path, attempts: Attempts) -> str:
    caller = {"model": attempts.agent, "session": attempts.session}
    briefing = start_session(worktree, task=task, **caller)
    parts = [_INSTRUCTIONS.format(task=task), "# The task", in_full(run.project().task(task))]
    if (review := TaskRecord(run.project(), task).review) and review.report.is_sent_back:
        parts += _findings(review)
    if attempts.failure:
        parts += ["# Why the last attempt did not finish it", attempts.failure]
    parts += _unlanded_work(run.project(), task)
    parts += _conflicts(Project(worktree), task)
    parts += ["# Briefing", run.front_end.as_text(briefing)]
    rescued = rescue(worktree, task, **caller)
    if rescued.found:
        parts += ["# The session before yours", run.front_end.as_text(rescued)]
    return known_secrets(Project(worktree)).hide("\n\n".join(parts) + "\n")


def _findings(review: Review) -> list[str]:
    rows = [f"- {one.kind} ({one.evidence}): {one.why}" for one in review.report.open_findings]
    tests = [f"{path}:\n{fenced(text[:_LONGEST_TEST])}" for path, text in review.tests.items()]
    return ["# What the reviewer found", _REPAIR, "\n".join(rows), *tests]


def _unlanded_work(main: Project, task: str) -> list[str]:
    lines = []
    for earlier in TaskRecord(main, task).branch.built_on:
        if (found := main.find_task(earlier)) and not found.finished:
            lines.append(f"- {found.id} {found.headline}")
    if not lines:
        return []
    lead = "This folder has the work of these tasks, which only waits for a person. Build on it."
    return ["# Finished work that has not landed", lead, "\n".join(lines)]


def _conflicts(worktree: Project, task: str) -> list[str]:
    if (work := TaskRecord(worktree, task).work) is None:
        return []
    parts = []
    if marked := [path for path in work.conflicts if has_markers(worktree.raw(path))]:
        parts.append(f"Resolve the conflicts in: {first_few(marked, 30)}.")
    if work.one_sided_conflicts:
        parts.append(
            f"Decide what should become of: {first_few(work.one_sided_conflicts, 30)}. The task "
            "and the base both changed it, and only one side is here; a note below names the other."
        )
    return ["# Conflicts with the base", *parts] if parts else []
