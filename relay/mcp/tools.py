"""The protocol's tools. Argument names are those that relay-mcp's users already pass."""

import relay
from relay.engines import arguments
from relay.engines.result import Result
from relay.errors import RelayError
from relay.mcp.schema import Call, Tool, flag, integer, number, one_of, text, texts

_WHO = {"model": text("Your name, e.g. claude"), "session": text()}
_TASK_ACTIONS = ("list", "add", "show", "edit", "drop")
_TASK_PARTS = ("acceptance", "notes", "after", "priority")


def _session_end(call: Call) -> Result:
    following = {f"next_{key}": value for key, value in call.arguments.get("next", {}).items()}
    said = call.pick(
        *("summary", "task", "blocked", "park", "clean", "maintenance", "risks", "context"),
        *("phase", "exclude"),
        done="done_task",
        dead_ends="negative_results",
        include_all="all",
    )
    handoff = relay.Handoff(**said, **following)
    return relay.end_session(call.root, handoff, **call.caller, waiting=call.waiting)


def _claim(call: Call) -> Result:
    if call.arguments.get("release"):
        return relay.release_task(call.root, _task_of(call), **call.caller, **call.pick("force"))
    options = call.pick(
        "task", "ttl_minutes", "resume", "takeover", "session", "local", "worktree", "owns"
    )
    return relay.claim_task(call.root, model=call.model, **options)


def _task(call: Call) -> Result:
    given = call.arguments
    implied = "show" if "task" in given else "add" if "title" in given else "list"
    action = arguments.choice("The action", given.get("action", implied), _TASK_ACTIONS)
    if action == "list":
        return relay.list_tasks(call.root, **{"limit": 20, **call.pick("ready", "status", "limit")})
    if action == "add":
        return relay.add_task(call.root, given.get("title", ""), **call.pick(*_TASK_PARTS, "local"))
    if action == "edit":
        parts = call.pick("title", *_TASK_PARTS, "blocked", "reopen")
        return relay.edit_task(call.root, _task_of(call), model=call.model, **parts)
    if action == "drop":
        return relay.drop_task(call.root, _task_of(call), **call.caller)
    return relay.show_task(call.root, _task_of(call))


def _note(call: Call) -> Result:
    given = call.arguments
    if given.get("decision") or given.keys() & {"why", "rejected", "supersedes"}:
        return relay.decide(call.root, given["text"], **call.pick("why", "rejected", "supersedes"))
    return relay.note(call.root, **call.pick("text", "dead_end", "task"), **call.caller)


def _verify(call: Call) -> Result:
    options = {"fast": not call.arguments.get("full"), **call.pick("gate", "base")}
    return relay.verify(call.root, **options, **call.caller, waiting=call.waiting)


def _task_of(call: Call) -> str:
    if "task" not in call.arguments:
        raise RelayError("This needs `task`.", "Repeat the call with a task id, such as T004.")
    return str(call.arguments["task"])


TOOLS = (
    Tool(
        "relay_session_start",
        "Call first in every session: your next action, the task, the last handoff and dead ends.",
        lambda call: relay.start_session(call.root, **call.pick("task", "level"), **call.caller),
        {**_WHO, "task": text(), "level": one_of("standard", "full", "minimal", "emergency")},
        read_only=True,
    ),
    Tool(
        "relay_claim",
        "Take a task before working on it; with no task, the best ready one. Or release it.",
        _claim,
        {
            **_WHO,
            "task": text("e.g. T004"),
            "ttl_minutes": number(),
            "resume": flag("Continue your model's claim after losing the session"),
            "takeover": flag("Take a live claim whose holder has stopped"),
            "worktree": flag("Work in a checkout of your own"),
            "owns": texts("Globs that only you may change"),
            "local": flag(),
            "release": flag(),
            "force": flag("Release another's claim"),
        },
    ),
    Tool(
        "relay_session_end",
        "Hand over. relay runs the tests and commits only if they pass. If it answers Running, "
        "repeat the same call. If stuck, use blocked or park, which always work.",
        _session_end,
        {
            **_WHO,
            "summary": text("What happened; the first line is the commit subject"),
            "done_task": text("The task that is finished"),
            "task": text("The task, if unfinished"),
            "blocked": text("Why the task cannot go on"),
            "park": flag("Save unfinished work on a branch"),
            "clean": flag("With park: clear it from the working tree"),
            "maintenance": flag("The work belongs to no task"),
            "next": {
                "type": "object",
                "properties": {"title": text(), "acceptance": text(), "notes": text()},
            },
            "negative_results": texts("Dead ends: what was tried and failed"),
            "risks": texts(),
            "context": texts("Facts that are easy to miss"),
            "phase": text(),
            "all": flag("Also commit files that were dirty before the claim"),
            "exclude": texts("Paths to leave out"),
        },
        judges_files=True,
    ),
    Tool(
        "relay_task",
        "List, add, show, edit or drop tasks.",
        _task,
        {
            "action": one_of(*_TASK_ACTIONS),
            "task": text(),
            "title": text(),
            "acceptance": text("test:PATH, or free text"),
            "notes": text(),
            "after": texts("Tasks to wait for"),
            "priority": one_of("high", "normal", "low"),
            "blocked": text(),
            "reopen": flag(),
            "ready": flag("List only what can be claimed"),
            "status": one_of("open", "claimed", "blocked", "done", "dropped"),
            "limit": integer(),
            "local": flag(),
        },
    ),
    Tool(
        "relay_note",
        "Checkpoint when context runs low, a phase ends or errors pile up; it also snapshots your "
        "edits. With decision or why, record a lasting decision titled text.",
        _note,
        {
            **_WHO,
            "text": text(),
            "dead_end": flag("This did not work"),
            "task": text(),
            "decision": flag(),
            "why": text(),
            "rejected": text(),
            "supersedes": text("The replaced decision's title"),
        },
        required=("text",),
    ),
    Tool(
        "relay_land",
        "Merge a task finished in a worktree into its base branch, if the result passes the tests.",
        lambda call: relay.land(call.root, _task_of(call), waiting=call.waiting),
        {"task": text()},
        required=("task",),
        judges_files=True,
    ),
    Tool(
        "relay_recall",
        "Search past tasks, handoffs, dead ends and decisions. A task id gives its whole history.",
        lambda call: relay.recall(call.root, **call.pick("query", "limit")),
        {"query": text(), "limit": integer()},
        required=("query",),
        read_only=True,
    ),
    Tool(
        "relay_verify",
        "Check the project's rules.",
        _verify,
        {"full": flag("The slow rules too"), "gate": flag("Run the tests too"), "base": text()},
        judges_files=True,
    ),
    Tool(
        "relay_rules", "List the rules.", lambda call: relay.list_rules(call.root), read_only=True
    ),
    Tool(
        "relay_sync",
        "Generate AGENTS.md, CLAUDE.md and GEMINI.md afresh.",
        lambda call: relay.sync(call.root, **call.pick("check", "fold")),
        {"check": flag(), "fold": flag()},
        judges_files=True,
    ),
    Tool(
        "relay_init",
        "Start a new project in root, which must be empty.",
        lambda call: relay.init(call.root, **call.pick("name", "preset", "lang", "docs", "force")),
        {
            "name": text(),
            "preset": text("python, node, minimal or a folder"),
            "lang": one_of("en", "zh"),
            "docs": flag(),
            "force": flag(),
        },
    ),
    Tool(
        "relay_onboard",
        "Add relay to an existing project, keeping all that is there.",
        lambda call: relay.onboard(
            call.root,
            commit=not call.arguments.get("no_commit"),
            workflow=not call.arguments.get("no_workflow"),
            **call.pick("dry_run", "test_command", "accept_failures", "lang"),
        ),
        {
            "dry_run": flag(),
            "no_commit": flag(),
            "no_workflow": flag(),
            "test_command": text(),
            "accept_failures": flag("Tolerate the tests that fail now"),
            "lang": one_of("en", "zh"),
        },
    ),
    Tool(
        "relay_restructure",
        "Plan moving loose code into src/, tests/ and scripts/; with confirm, do it.",
        lambda call: relay.restructure(call.root, model=call.model, **call.pick("confirm")),
        {"confirm": flag()},
    ),
)
