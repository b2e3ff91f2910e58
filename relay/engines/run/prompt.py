"""What an agent is told at the start of an attempt."""

from pathlib import Path

from relay.engines.run.shared import Run
from relay.engines.session.rescue import rescue
from relay.engines.session.start import start_session
from relay.state.run_records import Attempts

_INSTRUCTIONS = """\
Carry out task {task} in this folder, and no other task. It is already claimed for you. Nobody is \
watching and nobody can answer a question, so decide what you can for yourself.

Write a test, see it fail, then make it pass. Never weaken a test, or bend the code to please one. \
Do not commit, merge or switch branches: relay does that.

Before you stop, hand over in one of these ways. If you have the tool `relay_session_end`, use it \
in place of the command.

- It is finished: `relay session end --done {task} --summary "what you did"`. relay then runs the \
tests itself. If they are red, mend the cause and hand over again.
- It cannot be done honestly, or needs a person's decision: `relay session end --blocked "why"`. \
That is a good answer, and far better than a false "done".

If the handoff is held for a person, stop there. Whenever something you tried does not work, \
record it for the next agent: `relay note --dead-end "what, and why"`, or the tool `relay_note`."""


def write_prompt(run: Run, task: str, worktree: Path, attempts: Attempts) -> str:
    caller = {"model": attempts.agent, "session": attempts.session}
    briefing = start_session(worktree, task=task, **caller)
    parts = [_INSTRUCTIONS.format(task=task)]
    if attempts.failure:
        parts += ["# Why the last attempt did not finish it", attempts.failure]
    parts += ["# Briefing", run.front_end.as_text(briefing)]
    rescued = rescue(worktree, task, **caller)
    if rescued.found:
        parts += ["# The session before yours", run.front_end.as_text(rescued)]
    return "\n\n".join(parts) + "\n"
