"""The end of an unattended run, what one would do, and a planner's tasks."""

from __future__ import annotations

import shlex
from collections import Counter
from typing import TYPE_CHECKING

from relay.engines.run.report import WHY_STOPPED
from relay.render.review import reviewed
from relay.render.words import bullets, clip, counted, indented, lines, titled
from relay.wording import fenced, first_few

if TYPE_CHECKING:
    from relay.engines.run.report import (
        AgentToStart,
        DryRun,
        Planned,
        RunReport,
        TaskReport,
        Usage,
    )
    from relay.engines.tasks.views import TaskView


def report(result: RunReport) -> str:
    counts = Counter(task.outcome for task in result.tasks)
    summary = ", ".join(f"{count} {outcome}" for outcome, count in counts.items())
    agents = [f"{name} is {clip(reason, 500)}" for name, reason in result.unavailable.items()]
    # What needs a person comes first, and the list may be cut.
    tasks = sorted(result.tasks, key=lambda task: not task.reason)
    return lines(
        result.plan and f"{planned(result.plan)}\n",
        f"The run stopped, as {WHY_STOPPED[result.stopped]}: {summary or 'no task was taken'}.",
        result.more_work,
        *bullets(map(_task, tasks), most=50),
        titled(
            "These commits reached the base without the gate:", bullets(result.ungated, most=20)
        ),
        result.added_dependencies
        and f"Added dependencies: {first_few(result.added_dependencies, 50)}",
        result.install
        and f"Nothing was installed in your checkout. Run `{' && '.join(result.install)}`.",
        _usage(result.usage) and f"Reported usage: {_usage(result.usage)}",
        titled("Agents:", bullets(agents)),
        _not_taken(result.not_taken),
        result.review and f"\n{reviewed(result.review)}",
        result.status == "error" and f"Error: {result.message}",
        result.stopped in ("base-red", "machine") and result.status == "held" and result.message,
        result.board and f"\nThe board, with the story of this run, is in {result.board}",
    )


def dry_run(result: DryRun) -> str:
    order = [f"{task.id} {clip(task.title, 100)}" for task in result.order]
    limits = [f"{name.replace('_', ' ')} {value:,g}" for name, value in result.limits.items()]
    return lines(
        titled("It would take, in this order:", bullets(order, most=200)) or "No task is ready.",
        result.more_work,
        _not_taken(result.not_taken),
        *result.disclosures,
        f"Limits: {', '.join(limits)}",
        f"It would send messages to {counted(result.notified, 'URL')} in RELAY_NOTIFY."
        if result.notified
        else "It would send no messages. For those, put an Apprise URL in RELAY_NOTIFY.",
        "Each agent starts in the task's worktree, with the prompt on stdin, and with RELAY_TASK, "
        "RELAY_SESSION, RELAY_MODEL, RELAY_ROLE and RELAY_PORT set.",
        *map(_agent, result.agents),
        *(_agent(agent, ", as a reviewer") for agent in result.reviewers),
        not result.reviewers and 'No agent reviews, so work would land as "not reviewed".',
    )


def planned(result: Planned) -> str:
    if not result.tasks:
        return result.message
    commit = f" Commit {result.commit[:7]}." if result.commit else ""
    return lines(
        f"{result.agent} has planned {counted(len(result.tasks), 'task')}.{commit}",
        titled("\nNew criteria in SPEC.md:", bullets(result.criteria, most=100)),
        titled("\nTasks:", bullets(map(_planned_task, result.tasks), most=200)),
        titled("\nFor you:", [f"- {one.label}: `{one.command}`" for one in result.actions]),
        _usage(result.usage) and f"\nReported usage: {_usage(result.usage)}",
    )


def _planned_task(task: TaskView) -> str:
    after = f" (after {first_few(task.after)})" if task.after else ""
    return lines(
        f"{task.id} {clip(task.title, 200)}{after}",
        task.notes and f"  {clip(task.notes, 1000)}",
        task.acceptance and f"  Acceptance: {clip(task.acceptance, 200)}",
        task.blocked and f"  Question: {indented(task.blocked)}",
    )


def _task(task: TaskReport) -> str:
    facts = [task.agent, counted(task.attempts, "attempt"), _usage(task.usage)]
    if task.outcome in ("landed", "finished"):
        facts.append(task.reviewer.in_words)
    line = f"{task.id} {task.outcome} ({', '.join(filter(None, facts))}): {clip(task.title, 80)}"
    if task.pull_request:
        line += f"\n  {task.pull_request}"
    if task.reason:
        line += f"\n  Why: {clip(task.reason, 600)}"
        if task.output:
            line += f"\n  Output: {task.output}"
    return line


def _usage(usage: Usage) -> str:
    parts = []
    if usage.tokens is not None:
        parts.append(counted(usage.tokens, "token"))
    if usage.cost is not None:
        parts.append(f"${usage.cost:,.2f}")
    return ", ".join(parts)


def _not_taken(reasons: dict[str, str]) -> str:
    rows = [f"{task}: {clip(reason, 200)}" for task, reason in reasons.items()]
    return titled("Not taken:", bullets(rows, most=10))


def _agent(agent: AgentToStart, role: str = "") -> str:
    settings = [f"{name}={shlex.quote(value)}" for name, value in agent.environment.items()]
    command = " ".join([*settings, shlex.join(agent.command)])
    parts = [f"## {agent.name}{role}", fenced(command, "sh")]
    for path, text in agent.files.items():
        parts += [f"With {path}:", fenced(text)]
    return lines(*parts)
