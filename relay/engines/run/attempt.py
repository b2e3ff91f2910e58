"""One attempt: a session of an author, a reviewer or a planner, within the run's limits."""

from dataclasses import dataclass, replace
from pathlib import Path

from relay import secrets
from relay.agents.account import Account, Cause
from relay.engines.run.agent import Agent
from relay.engines.run.agent_process import AgentProcess
from relay.engines.run.commands import about_commands, shell_rules
from relay.engines.run.output_files import next_attempt_path
from relay.engines.run.watch import Watch
from relay.workspace import files
from relay.workspace.checkout import find_checkout

_ERRORS: dict[Cause, str] = {
    "limit": "met a usage limit",
    "outage": "met an outage",
    "login": "could not log in",
    "unserved": "cannot use its model",
    "untrusted": "does not trust the worktree",
    "overflow": "ran out of context",
    "budget": "reached its cap on cost",
    "other": "reported an error",
}


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """A session that has ended. If relay stopped it, `stopped` says why, with no `exit_code`."""

    agent: Agent
    folder: Path
    account: Account
    exit_code: int | None
    stopped: str
    has_crashed: bool
    was_silent: bool
    # The time for which the machine was awake, and whether it also slept.
    seconds: float
    has_slept: bool
    error_output: str

    @property
    def ending(self) -> str:
        """How it ended, to follow the agent's name. In relay's words only, as it may enter git."""
        if self.account.error:
            return _ERRORS[self.account.error.cause]
        if self.stopped:
            return f"was stopped, as {self.stopped}"
        if self.exit_code:
            return f"exited with code {self.exit_code}"
        return "exited"

    @property
    def kind_of_ending(self) -> str:
        """How it ended, as `AttemptStory.ending` names it. Only the tool can report a limit."""
        if error := self.account.error:
            return "error" if error.cause == "other" else error.cause
        if self.exit_code is None:
            return "stopped"
        return "crashed" if self.has_crashed else "exited"

    @property
    def ending_in_full(self) -> str:
        """How it ended, with the agent's own words, for a person who watches the run."""
        said = (self.error_output.strip() or self.account.last_words).strip().split("\n")[-1]
        if self.account.error:
            said = self.account.error.message
        return f'{self.ending} ("{one_line(said)}")' if said else self.ending

    @property
    def how_to_trust(self) -> str:
        """What the user must do so that the tool works in the folders beside the project."""
        checkout, tool = find_checkout(self.folder), self.agent.tool
        parent = (checkout.top if checkout else self.folder).parent
        return tool.how_to_trust.format(folder=parent) if tool else ""


def one_line(text: str, most: int = 300) -> str:
    """Return another program's text as one short line with no secret, for TASKS.md and the log."""
    printable = "".join(char if char.isprintable() else " " for char in text[:10_000])
    return " ".join(secrets.redact_freely(printable).split())[:most]


def make_attempt(agent: Agent, prompt: str, watch: Watch) -> Attempt:
    """Start an agent on the watch's commission, and return once nothing of it is left running."""
    run, commission = watch.run, watch.commission
    project, folder = run.project(), commission.folder
    path = next_attempt_path(project, commission, agent.name)
    most_dollars = run.budget.dollars_for_a_session()
    rules = shell_rules(project, commission.role)
    launch = agent.launch(project, commission, rules, run.options.settings, most_dollars)
    prompt += "\n" + run.without_secrets(about_commands(rules, agent.tool))
    for file, text in {Path(f"{path}.prompt.md"): prompt, **launch.files}.items():
        files.replace(file, text.encode(errors="replace"))
    environment = agent.environment(project, commission, run.id)
    # Some tools go by PWD rather than by the real working directory.
    environment.update(launch.environment, PWD=str(folder))

    stem = path.relative_to(project.main_root)
    run.chronicle.attempt_begins(
        commission.name, commission.title, agent.name, commission.role, Path(f"{stem}.out")
    )
    child = AgentProcess(
        launch.command,
        cwd=launch.cwd or folder,
        environment=environment,
        path=path,
        reader=agent.reader(),
        clock=watch.clock,
        known_secrets=run.known_secrets,
    )
    try:
        stopped = watch.until_it_ends(child)
    finally:
        exit_code, account = child.end()
    watch.record(account)
    if agent.tool and agent.tool.cost == "live" and account.cost is None:
        run.budget.charge_for(account.tokens or 0)
    # Now, since these words get cut short, and part of a secret is not recognised.
    account.last_words = run.without_secrets(account.last_words)
    if error := account.error:
        account.error = replace(error, message=run.without_secrets(error.message))
    attempt = Attempt(
        agent=agent,
        folder=folder,
        account=account,
        exit_code=exit_code,
        stopped=stopped if exit_code is None else "",
        has_crashed=exit_code is not None and watch.is_a_crash(exit_code),
        was_silent=watch.was_silent,
        seconds=watch.clock.now() - child.started,
        has_slept=watch.clock.has_slept,
        error_output=run.without_secrets(child.error_output),
    )
    _note_the_end(attempt, watch, stem)
    return attempt


def _note_the_end(attempt: Attempt, watch: Watch, stem: Path) -> None:
    """Put an attempt's end in the run's story, with the file that best explains it."""
    kind = attempt.kind_of_ending
    words = f"crashed: it {attempt.ending}" if kind == "crashed" else attempt.ending
    output, errors = Path(f"{stem}.out"), Path(f"{stem}.err")
    if attempt.error_output and (kind == "crashed" or not (watch.run.root / output).exists()):
        output = errors
    watch.run.chronicle.attempt_ends(watch.commission.name, kind, words, output)
