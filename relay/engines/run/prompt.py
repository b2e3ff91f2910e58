"""What an agent is told at the start of an attempt."""

from pathlib import Path

from relay.checkouts.task_worktree import equipment_of
from relay.documents.acceptance import Acceptance
from relay.documents.tasks import Task
from relay.engines.branches.merge import has_markers
from relay.engines.briefing.start import start_session
from relay.engines.rescue.rescue import rescue
from relay.engines.reviewer.finding_words import rows_for_a_prompt
from relay.engines.reviewer.recording import review_awaiting_a_repair
from relay.engines.run.context import Run
from relay.engines.tasks.full_text import in_full
from relay.lifecycle.queue import Queue
from relay.lifecycle.record import TaskRecord
from relay.state.known_secrets import known_secrets
from relay.state.project import Project
from relay.state.run_records import Attempts, Review
from relay.wording import fenced, first_few
from relay.workspace.checkout import find_checkout

_LONGEST_TEST = 4000

_INSTRUCTIONS = """\
`relay run` has started you. Carry out task {task} in this folder, and no other task. It is \
already claimed for you, and your briefing is below. Nobody is watching and nobody can answer a \
question, so decide what you can for yourself. Do not claim, commit, merge, land or switch \
branches: relay does all that. You may add tasks, but leave the others and SPEC.md's criteria as \
they are.

{how_to_show_it}

Never bend the code to please a test, or weaken a test to get green. But if the task itself \
changes what an existing test expects, update that test, and give the reason in your summary. \
{old_tests}

Before you stop, hand over in one of these ways. If you have the tool `relay_session_end`, use it \
in place of the command.

- It is finished: `relay session end --done {task} --summary "what you did"`. relay then runs the \
tests itself, several times over, so wait for its answer. If they are red, mend the cause and hand \
over again.
- It cannot be done honestly, or needs a person's decision: `relay session end --blocked "why"`. \
That is a good answer, and far better than a false "done".

Once the handoff is accepted or held for a person, stop. {reviewer}Whenever something you tried \
does not work, record it for the next agent: `relay note --dead-end "what, and why"`, or the tool \
`relay_note`."""
_REVIEWER = "A reviewer then checks the work against every part of the task, and may send it back. "
_OLD_TESTS_ARE_HELD = "The handoff is then held until a person agrees, which is no failure."
_TEST_WHAT_IT_DOES = (
    "Where you change what the code does, write a test, see it fail, then make it pass. Documents, "
    "settings and renames need no test."
)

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
    queue = Queue(run.project())
    asked = queue.as_asked(queue.project.task(task))
    parts = [_instructions(run, asked, Project(worktree)), "# The task", in_full(asked)]
    if review := review_awaiting_a_repair(run.project(), task):
        parts += _findings(review)
    if attempts.failure:
        parts += ["# Why the last attempt did not finish it", attempts.failure]
    if (equipment := equipment_of(find_checkout(worktree))) and equipment.install_failure:
        parts += ["# Packages that this folder lacks", equipment.install_failure]
    parts += _unlanded_work(run.project(), task)
    parts += _conflicts(Project(worktree), task)
    parts += ["# Briefing", run.front_end.as_text(briefing)]
    rescued = rescue(worktree, task, **caller)
    if rescued.found:
        parts += ["# The session before yours", run.front_end.as_text(rescued)]
    return known_secrets(Project(worktree)).hide("\n\n".join(parts) + "\n")


def _instructions(run: Run, task: Task, worktree: Project) -> str:
    old_tests = _OLD_TESTS_ARE_HELD if run.project().manifest.gate.guard == "hold" else ""
    if task.may_change:
        old_tests += f" A person has already allowed that in {', '.join(task.may_change)}."
    return _INSTRUCTIONS.format(
        task=task.id,
        how_to_show_it=_how_to_show_it(task, worktree),
        old_tests=old_tests.strip(),
        reviewer=_REVIEWER if run.options.reviewers else "",
    )


def _how_to_show_it(task: Task, worktree: Project) -> str:
    """Return what the gate will want to see of this kind of task."""
    acceptance = Acceptance.parse(task.acceptance, worktree.manifest.acceptance_commands)
    if acceptance.sign_off:
        return "A person will check this task's acceptance, so it needs no new test."
    if acceptance.command:
        return f"`{acceptance.command}` must pass. {_TEST_WHAT_IT_DOES}"
    if acceptance.selector:
        named = f"The task's acceptance, `{acceptance.selector}`, must pass."
        if (worktree.root / acceptance.path).exists():
            return f"{named} Run it first. If no test there fails for want of this work, add one."
        return f"{named} If that test is not there yet, write it, see it fail, then make it pass."
    if task.proof_is_optional:
        return "This task needs no new test, but the existing ones must still pass."
    return _TEST_WHAT_IT_DOES


def _findings(review: Review) -> list[str]:
    rows = rows_for_a_prompt(review.report.open_findings)
    tests = [f"{path}:\n{fenced(text[:_LONGEST_TEST])}" for path, text in review.tests.items()]
    return ["# What the reviewer found", _REPAIR, rows, *tests]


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
            "and other work both changed it, and only one side is here; a note names the other."
        )
    return ["# Conflicts with other work", *parts] if parts else []
