"""The end of an unattended run, and the plan of one."""

from __future__ import annotations

import shlex
from collections import Counter
from typing import TYPE_CHECKING

from relay.engines.run.report import WHY_STOPPED
from relay.render.review import reviewed
from relay.render.words import bullets, clip, counted, fenced, lines, titled
from relay.wording import first_few

if TYPE_CHECKING:
    from relay.engines.run.report import PlannedAgent, RunPlan, RunReport, TaskReport, Usage


def report(result: RunReport) -> str:
    counts = Counter(task.outcome for task in result.tasks)
    summary = ", ".join(f"{count} {outcome}" for outcome, count in counts.items())
    agents = [f"{name} is {clip(reason, 500)}" for name, reason in result.unavailable.items()]
    # What needs a person comes first, and the list may be cut.
    tasks = sorted(result.tasks, key=lambda task: not task.reason)
    return lines(
        f"The run stopped, as {WHY_STOPPED[result.stopped]}: {summary or 'no task was taken'}.",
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
    )


def plan(result: RunPlan) -> str:
    order = [f"{task.id} {clip(task.title, 100)}" for task in result.order]
    limits = [f"{name.replace('_', ' ')} {value:,g}" for name, value in result.limits.items()]
    return lines(
        titled("It would take, in this order:", bullets(order, most=200)) or "No task is ready.",
        _not_taken(result.not_taken),
        *result.disclosures,
        f"Limits: {', '.join(limits)}",
        "Each agent starts in the task's worktree, with the prompt on stdin, and with RELAY_TASK, "
        "RELAY_SESSION, RELAY_MODEL and RELAY_PORT set.",
        *map(_agent, result.agents),
    )


def _task(task: TaskReport) -> str:
    facts = [task.agent, counted(task.attempts, "attempt"), _usage(task.usage)]
    line = f"{task.id} {task.outcome} ({', '.join(filter(None, facts))}): {clip(task.title, 80)}"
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


def _agent(agent: PlannedAgent) -> str:
    settings = [f"{name}={shlex.quote(value)}" for name, value in agent.environment.items()]
    parts = [f"## {agent.name}", fenced(" ".join([*settings, shlex.join(agent.command)]), "sh")]
    for path, text in agent.files.items():
        parts += [f"With {path}:", fenced(text)]
    return lines(*parts)
